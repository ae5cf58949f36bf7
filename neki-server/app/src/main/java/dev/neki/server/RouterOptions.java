package dev.neki.server;

import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.topology.store.TopologyStore;
import io.netty.channel.EventLoopGroup;
import java.nio.file.Path;

/**
 * What a router is made from. The caller closes the directory and the loops, after the router.
 *
 * @param store holds a topology
 * @param maintenanceDatabase a database that every shard has, for work that concerns the whole server
 * @param spillDirectory where operators put what does not fit in memory
 */
public record RouterOptions(
        TopologyStore store,
        ShardDirectory directory,
        EventLoopGroup loops,
        String maintenanceDatabase,
        Path spillDirectory,
        Connectors connectors) {}
