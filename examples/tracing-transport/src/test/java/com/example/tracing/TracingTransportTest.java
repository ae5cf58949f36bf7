package com.example.tracing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.topology.Topology;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TracingTransportTest {
    @Test
    void seesWhatEachShardGets(@TempDir Path directory) throws SQLException {
        ByteArrayOutputStream trace = new ByteArrayOutputStream();
        PrintStream original = System.err;
        System.setErr(new PrintStream(trace, true, UTF_8));
        LocalClusterOptions options = LocalClusterOptions.disposable(
                directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, "secret");
        try (LocalCluster cluster = LocalCluster.start(options);
                Connection connection = cluster.router().connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE notes (id int PRIMARY KEY)");
            statement.execute("SELECT __neki.shard_table('notes')");
            statement.execute("SELECT id AS traced FROM notes");
        } finally {
            System.setErr(original);
        }

        List<String> shards = trace.toString(UTF_8)
                .lines()
                .filter(line -> line.endsWith(" <- SELECT id AS traced FROM notes"))
                .map(line -> line.substring(0, line.indexOf(' ')))
                // The router binds again if it is slow to take one snapshot of all shards.
                .distinct()
                .sorted()
                .toList();
        assertEquals(List.of("shard1", "shard2"), shards);
    }
}
