package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.access.Prerequisites;
import dev.neki.server.workflows.reshard.importing.ImportPhase;
import dev.neki.server.workflows.reshard.importing.SourceServer;
import dev.neki.server.workflows.reshard.phase.Cutover;
import dev.neki.server.workflows.reshard.phase.InPlacePhase;
import dev.neki.server.workflows.reshard.phase.JoinShardsPhase;
import dev.neki.server.workflows.reshard.phase.MigrationPhase;
import dev.neki.server.workflows.reshard.phase.PlacementPhase;
import dev.neki.server.workflows.reshard.replication.Publication;
import dev.neki.server.workflows.reshard.replication.ReplicationSlots;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.schema.SpareProvisioning;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.server.workflows.reshard.state.Workflow;
import dev.neki.server.workflows.stream.slot.SlotTable;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Determines the migration phases that a goal still needs, and cleans up after each. */
final class PhasePlanner implements AutoCloseable {
    private final Cluster cluster;
    private final Goal goal;
    private final String name;
    private final @Nullable SourceServer source;

    /** A phase, and the database that it runs in. */
    record Next(Schema schema, AdminDatabase admin, MigrationPhase phase) {}

    PhasePlanner(Cluster cluster, Goal goal, String name) {
        this.cluster = cluster;
        this.goal = goal;
        this.name = name;
        this.source = goal instanceof Goal.Import from ? new SourceServer(cluster, from) : null;
    }

    /** Throws if any table of any database cannot be moved, or a shard is unknown. */
    void check() {
        if (goal.onlyDatabase() == null) {
            cluster.requireOpenDatabases();
        }
        Interruptions none = new Interruptions();
        for (Schema schema : unfinished(none)) {
            AdminDatabase admin = AdminDatabase.of(cluster, schema.database(), none);
            cluster.schemas().of(schema.database()).requireRoomFor(goal.target(schema));
            for (ShardId shard : goal.target(schema).shards()) {
                if (!cluster.sql().shards().contains(shard)) {
                    throw Diagnostic.error(SqlState.UNDEFINED_OBJECT, "there is no shard \"" + shard + "\"")
                            .withHint("Start its server first. This router knows "
                                    + cluster.sql().shards() + ".")
                            .toException();
                }
            }
            MigrationPhase phase = mainPhase(admin);
            MovePlan plan = phase.plan(schema);
            new Publication(phase.origin(), name).check(plan.transfers());
            if (phase instanceof ImportPhase importing) {
                new SlotTable(cluster).missingAnImport(schema.database()).ifPresent(slot -> {
                    throw Prerequisites.unmet(
                            "replication slot \"" + slot.name() + "\" would not get the imported rows",
                            "Drop it, and subscribe after the import's switch.");
                });
                try (AdminTransaction transaction = admin.begin()) {
                    importing.check(plan, transaction);
                }
            }
        }
    }

    /**
     * Returns the next phase, or null if the goal is reached. New shards join every database before any rows move to
     * them.
     */
    @Nullable
    Next next(Interruptions interruptions) {
        List<Schema> schemas = unfinished(interruptions);
        for (Schema schema : schemas) {
            List<ShardId> newShards = goal.target(schema).shards().stream()
                    .filter(shard -> !schema.topology().shards().contains(shard))
                    .toList();
            if (!newShards.isEmpty()) {
                AdminDatabase admin = AdminDatabase.of(cluster, schema.database(), interruptions);
                return new Next(schema, admin, new JoinShardsPhase(cluster, admin, schema, newShards));
            }
        }
        if (schemas.isEmpty()) {
            return null;
        }
        AdminDatabase admin = AdminDatabase.of(cluster, schemas.getFirst().database(), interruptions);
        return new Next(schemas.getFirst(), admin, mainPhase(admin));
    }

    /**
     * Drops a phase's shadow tables, slots and publications. Returns whether the workflow has cut any of this database over.
     */
    boolean cleanUp(Workflow.CurrentPhase phase, Interruptions interruptions) {
        if (!databases(interruptions).contains(phase.database())) {
            return false;
        }
        AdminDatabase admin = AdminDatabase.of(cluster, phase.database(), interruptions);
        // The authoritative shard comes first: resetting its copy state waits for a cutover in progress, and makes any
        // later one fail.
        cleanUp(admin, cluster.authoritative());
        for (ShardId shard : cluster.sql().shards()) {
            try {
                if (!shard.equals(cluster.authoritative()) && SpareProvisioning.isInstalled(admin, shard)) {
                    cleanUp(admin, shard);
                }
            } catch (PostgresException failure) {
                // A server that was not a shard yet has no slot, and provisioning clears it if it joins later.
                if (phase.members().contains(shard.name())) {
                    throw failure;
                }
            }
        }
        cluster.dropSlotOnReplicas(name);
        return List.of(name, name + Cutover.IN_PART).contains(switchedBy(admin));
    }

    /** Cleans up an import's source server, if the goal is an import. */
    void cleanUpSource(boolean switched, Interruptions interruptions) {
        if (source != null) {
            AdminDatabase origin = source.connect(interruptions);
            new ReplicationSlots(origin, name).close(SourceServer.ID);
            if (!switched) {
                new ImportPhase(origin).unfence();
            }
        }
    }

    @Override
    public void close() {
        if (source != null) {
            source.close();
        }
    }

    private void cleanUp(AdminDatabase admin, ShardId shard) {
        admin.rows(shard, "UPDATE __neki.move_state SET revision = 0, copies = '{}'");
        new ReplicationSlots(admin, name).close(shard);
        String shadows =
                "SELECT name, (SELECT oid::regclass FROM pg_class WHERE oid = original AND swapped) FROM __neki.shadows";
        for (List<String> shadow : admin.rows(shard, shadows)) {
            if (!shadow.getLast().isEmpty()) {
                admin.rows(shard, "ANALYZE " + shadow.getLast());
            }
            admin.rows(shard, "SELECT __neki.drop_shadow($1)", shadow.getFirst());
        }
        admin.rows(shard, "SELECT __neki.drop_unused_entries()");
    }

    private MigrationPhase mainPhase(AdminDatabase admin) {
        if (source != null) {
            return new ImportPhase(source.connect(admin.interruptions()));
        }
        return goal instanceof Goal.InPlace inPlace
                ? new InPlacePhase(admin, inPlace)
                : new PlacementPhase(admin, goal);
    }

    private List<Schema> unfinished(Interruptions interruptions) {
        List<String> databases = databases(interruptions);
        String only = goal.onlyDatabase();
        if (only != null && !databases.contains(only)) {
            throw new PostgresException(SqlState.INVALID_CATALOG_NAME, "database \"" + only + "\" is gone");
        }
        return (only == null ? databases : List.of(only))
                .stream()
                        .map(cluster::current)
                        .filter(schema ->
                                !name.equals(switchedBy(AdminDatabase.of(cluster, schema.database(), interruptions))))
                        .filter(schema -> source != null || !goal.target(schema).equals(schema.topology()))
                        .toList();
    }

    /** A template that no client has used has no topology of its own. */
    private List<String> databases(Interruptions interruptions) {
        Stream<String> templates = cluster.databases(true).stream()
                .filter(template -> SpareProvisioning.isInstalled(
                        AdminDatabase.of(cluster, template, interruptions), cluster.authoritative()));
        return Stream.concat(cluster.databases(false).stream(), templates).toList();
    }

    private String switchedBy(AdminDatabase admin) {
        return admin.column(cluster.authoritative(), "SELECT switched_by FROM __neki.move_state")
                .getFirst();
    }
}
