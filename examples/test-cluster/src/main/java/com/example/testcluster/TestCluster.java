package com.example.testcluster;

import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;

/** Two shards and a router in this process, which leave nothing behind. */
public final class TestCluster implements AutoCloseable {
    private final Path directory = Directories.temporary();
    private final LocalCluster cluster = LocalCluster.start(LocalClusterOptions.disposable(
            directory, Topology.ofShards(2), LocalClusterOptions.Transport.LOCAL, "secret"));

    /** Opens a connection to the router. */
    public Connection connect() throws SQLException {
        return cluster.router().connect();
    }

    @Override
    public void close() {
        cluster.close();
        Directories.delete(directory);
    }
}
