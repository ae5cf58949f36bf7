package dev.neki.server.workflows.reshard.phase;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.schema.ObjectDefinition;
import dev.neki.server.workflows.reshard.schema.SpareProvisioning;
import dev.neki.server.workflows.stream.slot.JoiningShards;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;

/**
 * Adds spare servers to a database as shards without key ranges. They get its schema and reference tables, and after
 * the cutover they take part in its DDL. DDL before the cutover restarts the phase.
 */
public final class JoinShardsPhase implements MigrationPhase {
    private static final String INDEXES = """
            SELECT count(*), sum(hashtext(indexrelid::regclass::text)) FROM pg_index JOIN pg_class c ON c.oid = indrelid
            WHERE c.oid >= 16384 AND relnamespace::regnamespace::text !~ '^(pg_|__neki$)'""";

    private final Cluster cluster;
    private final AdminDatabase admin;
    private final List<ShardId> newShards;
    private final Schema schema;
    private List<String> adaptations = List.of();

    public JoinShardsPhase(Cluster cluster, AdminDatabase admin, Schema schema, List<ShardId> newShards) {
        this.cluster = cluster;
        this.admin = admin;
        this.schema = schema;
        this.newShards = newShards;
    }

    @Override
    public AdminDatabase origin() {
        return admin;
    }

    @Override
    public boolean joins() {
        return true;
    }

    @Override
    public void prepare() {
        JoiningShards streams = new JoiningShards(cluster, admin, newShards);
        streams.requireUnneeded();
        newShards.forEach(shard -> new SpareProvisioning(cluster, admin.interruptions(), shard).run(schema));
        streams.createSlots();
        if (schema.topology().shards().size() == 1) {
            try (AdminTransaction transaction = admin.begin()) {
                adaptations = ObjectDefinition.ofSchema(transaction, cluster.authoritative()).values().stream()
                        .flatMap(definition -> definition.forSeveralShards().stream())
                        .toList();
            }
        }
    }

    @Override
    public MovePlan plan(Schema now) {
        if (now.epoch() != schema.epoch()) {
            throw changed();
        }
        Topology topology = now.topology();
        return MovePlan.of(now, topology.withIdleShards(MovePlan.union(topology.shards(), newShards)));
    }

    /** Compares the shards' indexes, because CREATE and DROP INDEX CONCURRENTLY act before they advance the epoch. */
    @Override
    public void beforeSwap(MovePlan plan, AdminTransaction transaction) {
        if (transaction.each(plan.shards(), INDEXES).values().stream()
                        .distinct()
                        .count()
                > 1) {
            throw changed();
        }
        if (!new JoiningShards(cluster, admin, newShards).haveAllSlots()) {
            throw new PostgresException(
                    SqlState.OBJECT_IN_USE, "a replication slot was created while shards were joining");
        }
        ObjectDefinition.run(transaction.shards(), plan.shards(), adaptations);
        transaction.write(newShards, "SELECT __neki.exhaust_sequences($1)", Bindings.Parameter.PERMIT);
    }

    private static PostgresException changed() {
        return new PostgresException(SqlState.OBJECT_IN_USE, "the schema has changed while shards were joining");
    }
}
