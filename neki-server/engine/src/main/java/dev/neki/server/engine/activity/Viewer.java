package dev.neki.server.engine.activity;

import static java.util.Objects.requireNonNull;

import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the current user may learn about, and do to, the sessions of other roles. The rules are Postgres's. */
public final class Viewer {
    private static final String ROLES =
            "SELECT rolname, oid, pg_catalog.pg_has_role(oid, 'USAGE'), rolsuper, rolname OPERATOR(pg_catalog.=) CURRENT_USER FROM pg_catalog.pg_roles";

    private final Map<String, String> oids = new HashMap<>();
    private final Set<String> own = new HashSet<>();
    private final Set<String> superusers = new HashSet<>();
    private boolean superuser;

    /** Asks the authoritative shard, in the client's transaction. */
    public Viewer(ExecutionContext context) {
        for (List<@Nullable String> row : ReportSettings.ask(context, ROLES).text()) {
            String name = requireNonNull(row.get(0));
            oids.put(name, requireNonNull(row.get(1)));
            if ("t".equals(row.get(2))) {
                own.add(name);
            }
            if ("t".equals(row.get(3))) {
                superusers.add(name);
                superuser |= "t".equals(row.get(4));
            }
        }
    }

    /** Whether it may see what a role's sessions run. */
    public boolean sees(@Nullable String role) {
        return own.contains("pg_read_all_stats") || own.contains(role);
    }

    /** Whether it may cancel and end a role's sessions. */
    public boolean maySignal(String role) {
        return superuser || (!superusers.contains(role) && (own.contains(role) || own.contains("pg_signal_backend")));
    }

    public @Nullable String oidOf(String role) {
        return oids.get(role);
    }
}
