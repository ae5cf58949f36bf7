package dev.neki.server.engine.context;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.topology.Topology;

/**
 * A database's catalog and the topology, at one epoch.
 *
 * @param moves counts the commits that have moved rows between shards
 * @param identity differs between any two schemas that this router has loaded
 * @param uncommitted whether it shows the client's own DDL, which no other connection can see yet
 */
public record Schema(
        String database,
        long epoch,
        long moves,
        Catalog catalog,
        Topology topology,
        long identity,
        boolean uncommitted) {
    /** Returns where the tables are. */
    public Placements placements() {
        return new Placements(catalog, topology);
    }
}
