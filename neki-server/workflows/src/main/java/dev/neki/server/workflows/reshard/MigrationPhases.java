package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out the legs that a goal still needs, and clears up after them. */
final class MigrationPhases implements AutoCloseable {
    private final Cluster cluster;
    private final Goal goal;
    private final String name;
    private final @Nullable PlainServer source;

    /** A leg, and the database that it is in. */
    record Next(Schema schema, Site site, MigrationPhase leg) {}

    MigrationPhases(Cluster cluster, Goal goal, String name) {
        this.cluster = cluster;
        this.goal = goal;
        this.name = name;
        this.source = goal instanceof Goal.Import from ? new PlainServer(cluster, from) : null;
    }

    /** Throws if any table of any database cannot be moved, or a shard is unknown. */
    void check() {
        if (goal.onlyDatabase() == null) {
            cluster.requireOpenDatabases();
        }
        Interruptions none = new Interruptions();
        for (Schema schema : unfinished(none)) {
            Site site = Site.of(cluster, schema.database(), none);
            for (ShardId shard : goal.target(schema).shards()) {
                if (!cluster.sql().shards().contains(shard)) {
                    throw Diagnostic.error(SqlState.UNDEFINED_OBJECT, "there is no shard \"" + shard + "\"")
                            .withHint("Start its server first. This router knows "
                                    + cluster.sql().shards() + ".")
                            .toException();
                }
            }
            MigrationPhase leg = mainLeg(site);
            MovePlan plan = leg.plan(schema);
            new Publication(leg.origin(), name).check(plan.transfers());
            if (leg instanceof ImportPhase importing) {
                try (Work work = site.begin()) {
                    importing.check(plan, work);
                }
            }
        }
    }

    /** Returns the next leg, or null at the end. Shards join every database before any gets keys. */
    @Nullable
    Next next(Interruptions interruptions) {
        List<Schema> schemas = unfinished(interruptions);
        for (Schema schema : schemas) {
            List<ShardId> newcomers = goal.target(schema).shards().stream()
                    .filter(shard -> !schema.topology().shards().contains(shard))
                    .toList();
            if (!newcomers.isEmpty()) {
                Site site = Site.of(cluster, schema.database(), interruptions);
                return new Next(schema, site, new JoinShardsPhase(cluster, site, schema, newcomers));
            }
        }
        if (schemas.isEmpty()) {
            return null;
        }
        Site site = Site.of(cluster, schemas.getFirst().database(), interruptions);
        return new Next(schemas.getFirst(), site, mainLeg(site));
    }

    /** Removes all that a leg has made besides its switch, and tells whether the workflow has switched its database. */
    boolean cleanUp(Workflow.CurrentLeg leg, Interruptions interruptions) {
        if (!databases(interruptions).contains(leg.database())) {
            return false;
        }
        Site site = Site.of(cluster, leg.database(), interruptions);
        // The authoritative shard comes first: once its row is reset, no switch is under way and none can follow.
        cleanUp(site, cluster.authoritative());
        for (ShardId shard : cluster.sql().shards()) {
            try {
                if (!shard.equals(cluster.authoritative()) && Provisioning.isInstalled(site, shard)) {
                    cleanUp(site, shard);
                }
            } catch (PostgresException failure) {
                // A server that was no member has no slot, and is cleared when it joins.
                if (leg.members().contains(shard.name())) {
                    throw failure;
                }
            }
        }
        cluster.dropSlotOnReplicas(name);
        return hasSwitched(site);
    }

    /** Does the same on the server that is imported, if there is one. */
    void cleanUpSource(boolean switched, Interruptions interruptions) {
        if (source != null) {
            Site origin = source.site(interruptions);
            new ChangeLog(origin, name).close(PlainServer.ID);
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

    private void cleanUp(Site site, ShardId shard) {
        site.rows(shard, "UPDATE __neki.move_state SET revision = 0, copies = '{}'");
        new ChangeLog(site, name).close(shard);
        String shadows =
                "SELECT name, (SELECT oid::regclass FROM pg_class WHERE oid = original AND swapped) FROM __neki.shadows";
        for (List<String> shadow : site.rows(shard, shadows)) {
            if (!shadow.getLast().isEmpty()) {
                site.rows(shard, "ANALYZE " + shadow.getLast());
            }
            site.rows(shard, "SELECT __neki.drop_shadow($1)", shadow.getFirst());
        }
        site.rows(shard, "SELECT __neki.drop_unused_entries()");
    }

    private MigrationPhase mainLeg(Site site) {
        if (source != null) {
            return new ImportPhase(source.site(site.interruptions()));
        }
        return goal instanceof Goal.Tenant tenant ? new TenantMovePhase(site, tenant) : new PlacementPhase(site, goal);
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
                        .filter(schema -> !hasSwitched(Site.of(cluster, schema.database(), interruptions)))
                        .filter(schema -> source != null || !goal.target(schema).equals(schema.topology()))
                        .toList();
    }

    /** A template that no client has used has no topology of its own. */
    private List<String> databases(Interruptions interruptions) {
        Stream<String> templates = cluster.databases(true).stream()
                .filter(template ->
                        Provisioning.isInstalled(Site.of(cluster, template, interruptions), cluster.authoritative()));
        return Stream.concat(cluster.databases(false).stream(), templates).toList();
    }

    private boolean hasSwitched(Site site) {
        return site.column(cluster.authoritative(), "SELECT switched_by FROM __neki.move_state")
                .contains(name);
    }
}
