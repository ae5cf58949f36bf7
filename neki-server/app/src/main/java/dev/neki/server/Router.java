package dev.neki.server;

import dev.neki.server.config.PoolConfig;
import dev.neki.server.config.PostgresConfig;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.commit.CommitRecovery;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.deadlock.DeadlockDetector;
import dev.neki.server.coordinator.permit.ShardKeys;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.engine.activity.PoolDeadlocks;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.schema.CatalogSource;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.server.engine.schema.ShardCatalogs;
import dev.neki.server.engine.session.Engine;
import dev.neki.server.engine.session.HelperStatements;
import dev.neki.server.frontend.login.Accounts;
import dev.neki.server.frontend.protocol.Sessions;
import dev.neki.server.monitoring.ClusterMetrics;
import dev.neki.server.plpgsql.PlpgsqlInterpreter;
import dev.neki.server.workflows.advice.Advisor;
import dev.neki.server.workflows.failover.ServerAdmin;
import dev.neki.server.workflows.reshard.Workflows;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.restorepoint.RestorePointSchedule;
import dev.neki.server.workflows.restorepoint.RestorePoints;
import dev.neki.server.workflows.stream.ChangeStreams;
import dev.neki.server.workflows.stream.slot.SlotUpkeep;
import dev.neki.sidecar.local.LocalAddress;
import dev.neki.topology.ShardId;
import dev.neki.topology.store.TopologyStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The router behind the listener: sessions, what they share, and the work that it does in the background. */
public final class Router implements AutoCloseable {
    /** A commit that is going well has ended long before this. */
    private static final Duration ORPHAN_AGE = Duration.ofSeconds(2);

    private final Accounts accounts;
    private final Sessions sessions;

    private final Engine engine;
    private final TopologyStore.Watch watch;
    private final Workflows workflows;
    private final RestorePointSchedule restorePoints;
    private final ClusterMetrics metrics;
    private final PeriodicTasks tasks = new PeriodicTasks();

    private Router(RouterOptions options) {
        ShardId authoritative = options.store()
                .read()
                .orElseThrow(() -> new IllegalArgumentException("the topology store is empty"))
                .topology()
                .authoritativeShard();
        Sidecars sidecars = new Sidecars(options.directory());
        InternalSql internalSql = new InternalConnections(sidecars, options.loops());
        CommitRecovery recovery = new CommitRecovery(internalSql, options.maintenanceDatabase());
        ShardKeys keys = new ShardKeys(internalSql);
        CatalogSource catalogs = new ShardCatalogs(internalSql, authoritative, options.maintenanceDatabase());
        Schemas schemas =
                new Schemas(internalSql, keys, options.store(), catalogs, authoritative, options.maintenanceDatabase());

        Coordinator coordinator = new Coordinator(sidecars, recovery, keys, authoritative, HelperStatements::of);
        accounts = new Accounts(coordinator, internalSql, schemas);
        Cluster cluster = new Cluster(coordinator, options.loops(), internalSql, schemas, Router::importSource);
        workflows = Workflows.start(cluster);
        restorePoints = new RestorePointSchedule(cluster);
        metrics = new ClusterMetrics(cluster);
        engine = new Engine(
                coordinator,
                internalSql,
                schemas,
                new Engine.Resources(
                        options.store(),
                        options.loops(),
                        options.spillDirectory(),
                        options.connectors(),
                        new PlpgsqlInterpreter()));
        AdminRunner admin = engine.admin();
        admin.addReport("workflows", workflows.report());
        workflows.actions(options.store(), engine.statistics()).forEach(admin::addAction);
        admin.addReport("advice", new Advisor(engine.statistics()));
        new RestorePoints(cluster).register(admin);
        ServerAdmin servers = new ServerAdmin(options.directory(), options.loops(), options.maintenanceDatabase());
        servers.register(admin);
        ChangeStreams streams = new ChangeStreams(cluster, options.spillDirectory());
        streams.register(admin);
        sessions = new Sessions(engine, streams);

        DeadlockDetector deadlocks = new DeadlockDetector(
                sidecars,
                coordinator.authoritative(),
                coordinator.contendedTables(),
                internalSql,
                options.maintenanceDatabase());
        tasks.every(Duration.ofMillis(200), "find deadlocks", () -> deadlocks.check(sessions.transactions()));
        tasks.every(Duration.ofMillis(200), "find deadlocks in the pools", new PoolDeadlocks(engine.activity())::check);
        tasks.every(Duration.ofSeconds(1), "recover commits", () -> recovery.recover(ORPHAN_AGE));
        tasks.everyFor(
                Duration.ofSeconds(10),
                "forget decisions",
                schemas::visited,
                database -> recovery.forgetDecisions(
                        database.name(), database.get().topology().shards()));
        tasks.everyFor(
                Duration.ofSeconds(10),
                "read statistics",
                schemas::visited,
                database -> database.refreshStatistics(false));
        tasks.everyFor(
                Duration.ofSeconds(1), "keep up with the topology store", schemas::inUse, DatabaseSchema::reconcile);
        tasks.every(Duration.ofSeconds(1), "keep the schemas current", schemas::keepCurrent);
        tasks.every(Duration.ofSeconds(1), "make a restore point", restorePoints::run);
        tasks.every(Duration.ofSeconds(3), "tend the replication slots", new SlotUpkeep(cluster)::run);
        watch = options.store()
                .watch(published -> schemas.inUse().forEach(database -> database.heardOf(published.topology())));
    }

    private static LocalAddress importSource(String name, String url, @Nullable String trusted) {
        try {
            return new PostgresConfig(url, null, trusted == null ? null : List.of(trusted), PoolConfig.ofSize(1))
                    .sidecar(name, Path.of(""));
        } catch (StartupException unreadable) {
            throw new IllegalArgumentException(unreadable.getMessage(), unreadable);
        }
    }

    /** Starts a router. It does not wait for any shard. */
    public static Router start(RouterOptions options) {
        return new Router(options);
    }

    /** Returns who may log in. */
    public Accounts accounts() {
        return accounts;
    }

    /** Returns what the clients' statements have cost. */
    public StatementStatistics statistics() {
        return engine.statistics();
    }

    /** Returns what makes restore points regularly. */
    public RestorePointSchedule restorePoints() {
        return restorePoints;
    }

    /** Returns the meters that are read from the shards. */
    public ClusterMetrics metrics() {
        return metrics;
    }

    /** Returns where clients go once they have logged in. */
    public Sessions sessions() {
        return sessions;
    }

    @Override
    public void close() {
        watch.close();
        workflows.close();
        tasks.close();
    }
}
