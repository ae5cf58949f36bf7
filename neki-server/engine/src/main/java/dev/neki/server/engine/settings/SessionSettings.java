package dev.neki.server.engine.settings;

import com.github.benmanes.caffeine.cache.Interner;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.transactionblock.TransactionalState;
import dev.neki.sidecar.Settings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A session's settings through its transactions: a rollback undoes SET, and a commit ends SET LOCAL. */
public final class SessionSettings implements TransactionalState {
    private static final String INVALID_NAME = "42602";

    /** Thousands of clients of one application start alike. */
    private static final Interner<Map<String, String>> AT_LOGIN = Interner.newWeakInterner();

    private final SettingValues atLogin;
    private final int port;
    private final Map<String, String> customDefaults = new HashMap<>();
    private boolean learnt;

    /** The custom settings that the transaction may be the first to set. */
    private Set<String> mayDefine = Set.of();

    private @Nullable Settings forShards;

    private SettingValues committed;
    private @Nullable SettingValues lastReported;
    private Values now;

    /**
     * The settings at one moment of a transaction.
     *
     * @param effective those in force
     * @param lasting those that a commit would leave
     * @param assigned the names that a SET without LOCAL has had since the innermost routine began
     */
    private record Values(SettingValues effective, SettingValues lasting, Set<String> assigned) {
        Values(SettingValues effective, SettingValues lasting) {
            this(effective, lasting, Set.of());
        }
    }

    /** What was in force when a routine began. */
    public static final class Saved {
        private final Values values;

        private Saved(Values values) {
            this.values = values;
        }

        public SettingValues settings() {
            return values.effective();
        }
    }

    /**
     * Starts from the client's startup options and the values that its first connection shows.
     *
     * @param port the router's port to which the client has connected
     */
    public SessionSettings(String role, Map<String, String> options, Map<String, String> watched, int port) {
        this.port = port;
        this.atLogin = new SettingValues(role, new LinkedHashMap<>(options), AT_LOGIN.intern(Map.copyOf(watched)));
        this.committed = atLogin;
        this.now = new Values(atLogin, atLogin);
    }

    /** Returns the settings in force. */
    public SettingValues current() {
        return now.effective();
    }

    /** Returns the settings whose values on a shard are not the client's, as SHOW spells them. */
    public Map<String, String> routersOwn() {
        return current().routersOwn(port);
    }

    /** Returns those that held before the transaction. */
    public SettingValues committed() {
        return committed;
    }

    /** Returns what a connection must have outside the transaction, and which custom settings it may be left with. */
    public Settings forShards() {
        Settings lasting = committed.forShards();
        if (mayDefine.isEmpty()) {
            return lasting;
        }
        Settings known = forShards;
        if (known == null || !known.hasValuesOf(lasting)) {
            known = new Settings(lasting.values(), mayDefine);
            forShards = known;
        }
        return known;
    }

    /**
     * Comes before a request that may set these settings. A backend never forgets the name of a custom one, so the pool
     * must hear of it, and keep that connection from the sessions that have not used the name.
     */
    public void mayDefine(Set<String> names) {
        Set<String> fresh = names.stream()
                .filter(name -> isNewCustom(name) && !mayDefine.contains(name))
                .collect(Collectors.toSet());
        if (!fresh.isEmpty()) {
            fresh.addAll(mayDefine);
            mayDefine = fresh;
            forShards = null;
        }
    }

    /** Returns those that RESET goes back to. */
    public SettingValues atLogin() {
        return atLogin;
    }

    /** Returns the names of the settings that the client has set, now or for after the transaction. */
    public Set<String> overriddenNames() {
        Set<String> names = new TreeSet<>(now.effective().overrides().keySet());
        names.addAll(now.lasting().overrides().keySet());
        return names;
    }

    /** Goes back to the settings at login. */
    public void discard() {
        now = new Values(atLogin, atLogin);
    }

    public void apply(SettingChange change, boolean local) {
        now = local
                ? new Values(now.effective().with(change), now.lasting(), now.assigned())
                : new Values(
                        now.effective().with(change),
                        now.lasting().with(change),
                        ImmutableSet.<String>builder()
                                .addAll(now.assigned())
                                .addAll(change.set().keySet())
                                .addAll(change.reset())
                                .build());
    }

    /** Begins a routine, which is SECURITY DEFINER if an owner is given. {@link #leaveRoutine} must follow. */
    public Saved enterRoutine(@Nullable String owner) {
        Saved saved = new Saved(now);
        now = new Values(owner == null ? now.effective() : now.effective().withDefiner(owner), now.lasting());
        return saved;
    }

    /** Whether the innermost routine has changed a setting with a SET that outlasts its SET clause. */
    public boolean isAssignedInRoutine(String name) {
        return now.assigned().contains(name);
    }

    /** Ends a routine, once the settings of its clauses are restored. If all is as it was, so is {@link #current}. */
    public void leaveRoutine(Saved saved) {
        SettingValues before = saved.settings();
        SettingValues after = now.effective();
        boolean same =
                after.overrides().equals(before.overrides()) && after.watched().equals(before.watched());
        now = new Values(
                same ? before : after.withDefiner(before.definer()),
                now.lasting(),
                Sets.union(saved.values.assigned(), now.assigned()).immutableCopy());
    }

    /** Whether this is a custom setting, such as {@code app.tenant}, that the session has not used before. */
    public boolean isNewCustom(String name) {
        return name.contains(".")
                && !Routing.SETTINGS.contains(name)
                && !customDefaults.containsKey(name)
                && !atLogin.overrides().containsKey(name);
    }

    /**
     * Takes note of a custom setting's value when it is not set. Once a session of Postgres has used the name, it has
     * that value and is no longer unknown, so each connection must be given it.
     */
    public void learnCustom(String name, String initial) {
        if (customDefaults.size() < SettingValues.MAX_SETTINGS / 2) {
            learnt |= customDefaults.putIfAbsent(name, initial) == null;
        }
    }

    /** Does work for which the shards are not given one of the settings that held before the transaction. */
    public <T> T without(String name, Supplier<T> work) {
        SettingValues whole = committed;
        committed = whole.with(new SettingChange(Map.of(), Set.of(name), Map.of()));
        try {
            return work.get();
        } finally {
            committed = whole;
        }
    }

    /**
     * Drops the custom settings that this error calls invalid. A connection refuses a name under the prefix of a
     * library that it has loaded, and Postgres drops such a setting when it loads the library.
     */
    public void dropRefused(Diagnostic error) {
        if (error.sqlState().equals(INVALID_NAME)) {
            Set<String> refused = new HashSet<>(committed.overrides().keySet());
            refused.removeIf(name -> !name.contains(".") || !error.message().contains('"' + name + '"'));
            customDefaults.keySet().removeAll(refused);
            SettingChange dropped = new SettingChange(Map.of(), refused, Map.of());
            committed = committed.with(dropped);
            apply(dropped, false);
        }
    }

    @Override
    public Mark mark() {
        Values saved = now;
        return () -> now = saved;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Most transactions set nothing, and then cost nothing here.
    public void afterEnd(boolean commit) {
        mayDefine = Set.of();
        if (now.effective() != committed || learnt) {
            learnt = false;
            committed = withCustomDefaults(commit ? now.lasting() : committed);
            now = new Values(committed, committed);
        }
    }

    /** Passes on each reported setting whose value the client has not been told. */
    @SuppressWarnings("ReferenceEquality") // As above.
    public void report(BiConsumer<String, String> client) {
        SettingValues told = lastReported;
        if (told == current()) {
            return;
        }
        lastReported = current();
        if (told != null && told.watched() == current().watched()) {
            return;
        }
        for (String name : Watched.REPORTED) {
            String key = name.toLowerCase(Locale.ROOT);
            String value = current().watched().get(key);
            if (value != null && (told == null || !value.equals(told.watched().get(key)))) {
                client.accept(name, value);
            }
        }
    }

    private SettingValues withCustomDefaults(SettingValues values) {
        Map<String, String> missing = new HashMap<>(customDefaults);
        missing.keySet().removeAll(values.overrides().keySet());
        return missing.isEmpty() || missing.size() + values.overrides().size() > SettingValues.MAX_SETTINGS
                ? values
                : values.with(new SettingChange(missing, Set.of(), Map.of()));
    }
}
