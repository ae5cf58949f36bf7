package dev.neki.sidecar.pool;

import dev.neki.pgwire.Values;
import dev.neki.sidecar.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What is known of a connection's session: its settings, and whether a borrower may have left more on it. */
public final class SessionState {
    /** Settings that can take away the right to change others, in the order in which they must be set. */
    private static final List<String> IDENTITY = List.of("session_authorization", "role");

    /** Keeps a statement's select list under Postgres's limit. */
    private static final int SETTINGS_PER_STATEMENT = 1000;

    private final Map<String, String> reported;
    private final Map<String, String> drifted = new HashMap<>();
    private final CustomSettings custom = new CustomSettings();
    private @Nullable Settings settings = Settings.NONE;
    private boolean dirty;
    private boolean spent;

    /** The only owner who may borrow the connection, or 0. The pool reads it on any thread. */
    private volatile long reservedFor;

    SessionState(Map<String, String> reported) {
        this.reported = new HashMap<>(reported);
    }

    public boolean matches(Settings wanted) {
        return settings != null && wanted.hasValuesOf(settings) && drifted.isEmpty();
    }

    /** Whether a borrower's code has left the server reading and sending text in another encoding than UTF-8. */
    public boolean hasOtherEncoding() {
        return drifted.containsKey("client_encoding");
    }

    CustomSettings custom() {
        return custom;
    }

    /** Returns the only owner who may borrow the connection, or 0. */
    long reservedFor() {
        return reservedFor;
    }

    /** Takes note that an owner's request with these settings is about to run. */
    public void expect(Settings wanted, long owner) {
        if (wanted.mayDefine().contains(Settings.ANYTHING)) {
            reservedFor = owner;
        }
        if (!wanted.customNames().isEmpty()) {
            custom.suspect(wanted);
        }
    }

    /** Whether {@link Connection#probeCustomSettings} must run before the session serves another borrower. */
    public boolean needsProbe() {
        return custom.needProbe();
    }

    /** Whether the session must be wiped before it serves another borrower. */
    public boolean isDirty() {
        return dirty || !drifted.isEmpty();
    }

    /** Whether the session has state that nothing wipes, and so must serve no other borrower. */
    boolean isSpent() {
        return spent;
    }

    public void markSpent() {
        spent = true;
    }

    public void markDirty() {
        dirty = true;
        settings = null;
    }

    /** Notices a setting that a borrower has changed without saying so. One that changes back leaves no trace. */
    void report(String name, String value) {
        if (value.equals(reported.get(name))) {
            drifted.remove(name);
        } else {
            drifted.put(name, value);
        }
    }

    /** Records that exactly these settings are in force. */
    void applied(Settings applied) {
        settings = applied;
        reported.putAll(drifted);
        drifted.clear();
    }

    void wiped() {
        applied(Settings.NONE);
        dirty = false;
    }

    /** Writes one transaction that replaces all settings. RESET ALL alone would leave the role. */
    static void write(Batch batch, Settings wanted) {
        batch.run("RESET ALL").run("RESET SESSION AUTHORIZATION").run("RESET ROLE");
        List<String> names = new ArrayList<>(wanted.values().keySet());
        names.removeAll(IDENTITY);
        IDENTITY.stream().filter(wanted.values()::containsKey).forEach(names::add);
        // The client's idle time is not the connection's, which would die in the pool.
        names.removeIf(name -> name.equals("idle_session_timeout")
                && !"0".equals(wanted.values().get(name)));
        for (int from = 0; from < names.size(); from += SETTINGS_PER_STATEMENT) {
            StringJoiner calls = new StringJoiner(", ", "SELECT ", "");
            List<@Nullable String> values = new ArrayList<>();
            for (String name : names.subList(from, Math.min(names.size(), from + SETTINGS_PER_STATEMENT))) {
                values.add(name);
                values.add(wanted.values().get(name));
                calls.add("pg_catalog.set_config($" + (values.size() - 1) + ", $" + values.size() + ", false)");
            }
            batch.run(calls.toString(), Values.ofText(values.toArray(String[]::new)));
        }
        batch.sync();
    }
}
