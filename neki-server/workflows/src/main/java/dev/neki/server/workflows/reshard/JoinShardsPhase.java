package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;

/**
 * Makes spare servers idle shards of a database: they get its schema and its reference tables, and from the switch on
 * its DDL. DDL before that makes the leg start afresh.
 */
final class JoinShardsPhase implements MigrationPhase {
    private static final String INDEXES = """
            SELECT count(*), sum(hashtext(indexrelid::regclass::text)) FROM pg_index JOIN pg_class c ON c.oid = indrelid
            WHERE c.oid >= 16384 AND relnamespace::regnamespace::text !~ '^(pg_|__neki$)'""";

    private final Cluster cluster;
    private final Site site;
    private final List<ShardId> newcomers;
    private final Schema schema;
    private List<String> adaptations = List.of();

    JoinShardsPhase(Cluster cluster, Site site, Schema schema, List<ShardId> newcomers) {
        this.cluster = cluster;
        this.site = site;
        this.schema = schema;
        this.newcomers = newcomers;
    }

    @Override
    public Site origin() {
        return site;
    }

    @Override
    public boolean joins() {
        return true;
    }

    @Override
    public void prepare() {
        newcomers.forEach(shard -> new Provisioning(cluster, site.interruptions(), shard).run(schema));
        if (schema.topology().shards().size() == 1) {
            try (Work work = site.begin()) {
                adaptations = Definition.ofSchema(work, cluster.authoritative()).values().stream()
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
        return MovePlan.of(now, topology.withIdleShards(MovePlan.union(topology.shards(), newcomers)));
    }

    /** CONCURRENTLY builds and drops an index before it starts an epoch. */
    @Override
    public void beforeSwap(MovePlan plan, Work work) {
        if (work.each(plan.shards(), INDEXES).values().stream().distinct().count() > 1) {
            throw changed();
        }
        Definition.run(work.shards(), plan.shards(), adaptations);
        work.write(
                newcomers,
                "SELECT __neki.exhaust_sequences($1)",
                cluster.schemas().of(site.database()).secret());
    }

    private static PostgresException changed() {
        return new PostgresException(SqlState.OBJECT_IN_USE, "the schema has changed while shards were joining");
    }
}
