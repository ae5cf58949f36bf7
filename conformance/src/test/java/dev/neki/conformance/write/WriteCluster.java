package dev.neki.conformance.write;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions.Transport;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Three shards with a table for each kind of placement, shared by the tests of this package. */
final class WriteCluster {
    static final List<String> TABLES = Stream.concat(WriteStatements.KEYED.stream(), WriteStatements.UNKEYED.stream())
            .toList();

    static final Topology TOPOLOGY = Topology.ofShards(3)
            .withSharded(table("by_id"), List.of("id"))
            .withSharded(table("by_id_too"), List.of("id"))
            .withSharded(table("by_n"), List.of("n"))
            .withSharded(table("by_pair"), List.of("n", "note"))
            .withSharded(table("spread"), List.of())
            .withReference(table("copied"));

    static final LocalCluster CLUSTER = SharedCluster.untilExit(TOPOLOGY, Transport.LOCAL, UnaryOperator.identity());

    private WriteCluster() {}

    static Endpoint shard(ShardId shard) {
        return Objects.requireNonNull(CLUSTER.shards().get(shard)).endpoint();
    }

    static TableName table(String name) {
        return new TableName("postgres", "public", name);
    }

    /** Makes the tables anew and empty, on the router or on plain Postgres. */
    static Endpoint createTables(Endpoint database) {
        SharedPostgres.execute(
                database,
                "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"
                        + TABLES.stream()
                                .map(name -> "CREATE TABLE " + name + " (id int"
                                        + (WriteStatements.KEYED.contains(name) ? " PRIMARY KEY" : "")
                                        + ", n bigint DEFAULT 1, note text DEFAULT 'a');")
                                .collect(Collectors.joining()));
        return database;
    }
}
