package dev.neki.server.engine.session;

import dev.neki.eval.memory.MemoryPool;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.engine.activity.Clients;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.admin.ActivityReports;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.copy.CopyRunner;
import dev.neki.server.engine.ddl.DdlRunner;
import dev.neki.server.engine.executor.EffectApplier;
import dev.neki.server.engine.executor.OperationRunner;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.notification.SharedListeners;
import dev.neki.server.engine.plancache.PlanCache;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.role.RoleKeys;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.server.engine.sequence.Sequences;
import dev.neki.server.engine.virtualcatalog.VirtualCatalog;
import dev.neki.server.engine.write.WriteRunner;
import dev.neki.topology.store.TopologyStore;
import io.netty.channel.EventLoopGroup;
import java.nio.file.Path;

/** What all of a router's sessions share. */
public final class Engine {
    final Sequences sequences = new Sequences();
    final Coordinator coordinator;
    final InternalSql internalSql;
    final Schemas schemas;
    final ClusterActivity activity;
    final StatementStatistics statistics = new StatementStatistics();
    final PlanCache plans = new PlanCache();
    final RoleKeys keys = new RoleKeys();
    final SharedListeners listeners;
    final OperationRunner operations;
    final EffectApplier.Shared effects;

    /**
     * What an engine is made from, besides the shards.
     *
     * @param spillDirectory where operators put what does not fit in memory
     */
    public record Resources(
            TopologyStore store,
            EventLoopGroup loops,
            Path spillDirectory,
            Connectors connectors,
            Interpreter interpreter) {}

    public Engine(Coordinator coordinator, InternalSql internalSql, Schemas schemas, Resources resources) {
        this.coordinator = coordinator;
        this.internalSql = internalSql;
        this.schemas = schemas;
        this.activity =
                new ClusterActivity(coordinator.sidecars(), internalSql, schemas.maintenanceDatabase(), new Clients());
        this.listeners = new SharedListeners(coordinator, resources.loops());

        ActivityReports reports = new ActivityReports(activity, statistics);
        AdminRunner admin = new AdminRunner(resources.store(), reports.byName());
        admin.addAction("reset_statements", (request, context) -> reports.resetStatements(context));

        QueryRunner queries =
                new QueryRunner(MemoryPool.forHeap(resources.spillDirectory()), sequences, resources.connectors());
        WriteRunner writes = new WriteRunner(queries);
        this.operations = new OperationRunner(
                queries,
                writes,
                new CopyRunner(sequences, resources.spillDirectory()),
                new DdlRunner(schemas, coordinator.sidecars()),
                resources.connectors(),
                admin,
                resources.interpreter());
        this.effects = new EffectApplier.Shared(schemas, keys, new VirtualCatalog(activity, admin), writes);
    }

    /** Returns where workflows register their views and functions, before the first session starts. */
    public AdminRunner admin() {
        return operations.admin();
    }

    /** Returns what goes on in the sessions and on the shards. */
    public ClusterActivity activity() {
        return activity;
    }

    /** Returns what the clients' statements have cost. */
    public StatementStatistics statistics() {
        return statistics;
    }
}
