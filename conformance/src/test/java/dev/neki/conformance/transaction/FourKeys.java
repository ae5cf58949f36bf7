package dev.neki.conformance.transaction;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.server.embedded.Endpoint;

/** Tables with a row on each of four shards: the keys 2, 6, 32 and 1 lie on the first to the fourth. */
final class FourKeys {
    private FourKeys() {}

    /** Makes a database with a sharded table {@code t (id, n)} that has those keys, and a reference table {@code r}. */
    static Endpoint tables(SharedCluster cluster) {
        return cluster.freshDatabase(
                "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL DEFAULT 0); CREATE TABLE r (LIKE t INCLUDING ALL)",
                "SELECT __neki.shard_table('t')",
                "SELECT __neki.reference_table('r')",
                "INSERT INTO t VALUES (1), (2), (6), (32); INSERT INTO r VALUES (1)");
    }
}
