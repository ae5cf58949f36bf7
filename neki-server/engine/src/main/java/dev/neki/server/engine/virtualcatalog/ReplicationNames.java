package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.engine.context.Schema;
import java.util.Set;
import java.util.regex.Pattern;

/** Postgres's view and functions of logical replication, which on a router are about the cluster's one change stream. */
final class ReplicationNames {
    static final String SLOTS = "pg_replication_slots";
    private static final String POSITION = "stream_position";

    /** Names no rows, and only has the statement's requests carried out. */
    private static final String REQUESTS = "slot_requests";

    /** The reports that the change stream has registered with the {@code AdminRunner}. */
    static final Set<String> REPORTS = Set.of(SLOTS, POSITION, REQUESTS);

    private static final Pattern POSITIONS =
            Pattern.compile("pg_current_wal_(flush_|insert_)?lsn|pg_last_wal_receive_lsn");

    private ReplicationNames() {}

    /** Returns what stands for a call of a built-in function, which may be that call, and adds the report that it needs. */
    static FunctionCall replace(FunctionCall call, Schema schema, Set<String> reports) {
        String name = call.name().name();
        boolean hasShards = schema.topology().shards().size() > 1;
        if (POSITIONS.matcher(name).matches() && schema.catalog().database().hasPublications()) {
            reports.add(POSITION);
            return call.withName(own(name));
        }
        if (name.equals("pg_drop_replication_slot")
                || (name.equals("pg_create_logical_replication_slot") && (hasShards || namesPgoutput(call)))) {
            reports.add(REQUESTS);
            return call.withName(own(name));
        }
        return name.equals("pg_get_publication_tables") ? call.withName(own(name)) : call;
    }

    /** A cluster of one shard leaves the slots of other plugins to its server. */
    private static boolean namesPgoutput(FunctionCall call) {
        return call.arguments().size() > 1
                && "pgoutput".equals(Substitution.constant(call.arguments().get(1)));
    }

    private static QualifiedName own(String name) {
        return QualifiedName.of(Placements.INTERNAL_SCHEMA, name);
    }
}
