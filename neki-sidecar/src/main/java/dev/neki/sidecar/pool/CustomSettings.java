package dev.neki.sidecar.pool;

import dev.neki.pgwire.Values;
import dev.neki.sidecar.Settings;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The custom settings, such as {@code app.tenant}, that borrowers have left defined on one connection.
 *
 * <p>Once a backend has been given such a setting, it reads as an empty string there for good, even after DISCARD ALL.
 * A session that has never used the name must find it unknown, and so cannot borrow this connection. Postgres does not
 * list these settings. So the names that a borrower may have used are noted, and tried when the connection comes back.
 */
final class CustomSettings {
    private static final String PROBE = """
            SELECT name, value OPERATOR(pg_catalog.=) ''
            FROM pg_catalog.string_to_table($1, ' ') AS name, pg_catalog.current_setting(name, true) AS value
            WHERE value IS NOT NULL""";

    /** The pool reads this on any thread. */
    private final Set<String> leftDefined = ConcurrentHashMap.newKeySet();

    /** Those that have a value without any borrower's doing: a default of the role or the database, or a library's. */
    private final Set<String> preset = new HashSet<>();

    private final Set<String> suspected = new HashSet<>();

    /** Whether a session has itself used each setting that has been left defined here. */
    boolean areKnownTo(Settings session) {
        return leftDefined.isEmpty() || session.values().keySet().containsAll(leftDefined);
    }

    /** Notes the names that a request with these settings may define. */
    void suspect(Settings session) {
        for (String name : session.customNames()) {
            if (!leftDefined.contains(name) && !preset.contains(name)) {
                suspected.add(name);
            }
        }
    }

    boolean needProbe() {
        return !suspected.isEmpty();
    }

    /** Asks which of the suspected names are defined, on a connection whose settings have all been reset. */
    void writeProbe(Batch batch) {
        batch.run(PROBE, Values.ofText(String.join(" ", suspected))).sync();
    }

    void readProbe(List<Values> rows) {
        rows.forEach(row -> ("t".equals(row.text(1)) ? leftDefined : preset).add(row.text(0)));
        suspected.clear();
    }
}
