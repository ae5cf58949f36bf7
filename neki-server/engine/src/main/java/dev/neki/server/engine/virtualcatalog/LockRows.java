package dev.neki.server.engine.virtualcatalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The locks of all shards, under clients' process ids and the authoritative shard's OIDs. */
record LockRows(ClusterActivity clusterActivity, ExecutionContext context) {
    private static final String LOCKS = """
            SELECT l.*, d.datname, c.relnamespace::regnamespace::text || '.' || quote_ident(c.relname) AS name,
                (SELECT %s FROM pg_stat_activity a WHERE a.pid = l.pid)
            FROM pg_locks l
            LEFT JOIN pg_database d ON d.oid = l.database
            LEFT JOIN pg_class c ON c.oid = l.relation AND d.datname = current_database()""".formatted(ClusterActivity.NAMED_AS_OURS);

    private static final String DATABASE =
            "SELECT oid FROM pg_catalog.pg_database WHERE datname OPERATOR(pg_catalog.=) pg_catalog.current_database()";

    /** A lock that a client has on several shards is one lock. */
    private static final List<String> IDENTITY = List.of(
            "pid",
            "locktype",
            "datname",
            "relation",
            "page",
            "tuple",
            "transactionid",
            "classid",
            "objid",
            "objsubid",
            "mode",
            "granted");

    List<ObjectNode> all() {
        ReportSettings.ask(context, "SELECT FROM pg_catalog.pg_locks LIMIT 0");
        String database = ReportSettings.ask(context, DATABASE).value();
        Map<String, Integer> oids = new HashMap<>();
        StoredObject.all(context.schema().catalog()).forEach(object -> oids.put(object.sql(), object.oid()));
        ShardId authoritative = context.schema().topology().authoritativeShard();
        Map<List<JsonNode>, ObjectNode> rows = new LinkedHashMap<>();
        String name = context.schema().database();
        for (ClusterActivity.Sighting lock : context.cancelably(() -> clusterActivity.read(name, LOCKS))) {
            ObjectNode row = lock.row();
            boolean home = lock.shard().equals(authoritative);
            if (lock.isRoutersOwn() || (!home && !translate(lock, oids, database))) {
                continue;
            }
            if (row.hasNonNull("pid")) {
                row.put("pid", lock.visiblePid(row.path("pid").asInt()));
            }
            rows.merge(IDENTITY.stream().map(row::path).toList(), row, (first, second) -> home ? second : first);
        }
        return List.copyOf(rows.values());
    }

    /** Gives another shard's lock the OIDs that clients know, and tells whether it is worth showing. */
    private boolean translate(ClusterActivity.Sighting lock, Map<String, Integer> oids, String database) {
        ObjectNode row = lock.row();
        if (lock.owner() == 0 || !row.hasNonNull("database")) {
            return lock.owner() != 0;
        }
        Integer oid = oids.get(row.path("name").asText());
        if (oid != null) {
            // OIDs are strings in Postgres's JSON.
            row.put("relation", Integer.toUnsignedString(oid));
            row.put("database", database);
        }
        return oid != null;
    }

    /** Returns, by process id, those that each waiting process waits for. */
    Map<Integer, Set<Integer>> blockers() {
        Map<Integer, Set<Integer>> blockers = new HashMap<>();
        for (ClusterActivity.Sighting wait : clusterActivity.lockWaits()) {
            Set<Integer> own = blockers.computeIfAbsent(
                    wait.visiblePid(wait.row().path("pid").asInt()), pid -> new LinkedHashSet<>());
            wait.blockers().map(wait::visiblePid).forEach(own::add);
        }
        return blockers;
    }
}
