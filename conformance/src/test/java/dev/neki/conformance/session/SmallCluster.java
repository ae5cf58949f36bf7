package dev.neki.conformance.session;

import static java.util.Objects.requireNonNull;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;

/**
 * Three shards that lend two connections each, of which one may be kept, behind two routers. The table {@code notes} is sharded, has the ids 1 to
 * 30, and is open to the roles {@code ann} and {@code bob}, whose passwords are their names.
 */
final class SmallCluster {
    static final int POOL = 2;
    static final LocalCluster CLUSTER = start();
    static final Endpoint ROUTER = CLUSTER.router();
    static final Endpoint OTHER_ROUTER = CLUSTER.addRouter();
    static final Endpoint ANN = ROUTER.withLogin("ann", "ann");
    static final Endpoint BOB = ROUTER.withLogin("bob", "bob");

    private SmallCluster() {}

    /** Waits until the clients of earlier tests have given back what they kept. */
    static void awaitNoClients() {
        try (Talk watcher = new Talk(ROUTER)) {
            watcher.await("SELECT count(*) FROM __neki.clients", "1");
        }
    }

    /** Returns an id whose row lies on a shard, counted from 1. */
    static String idOn(int shard) {
        return Talk.once(shard(shard), "SELECT min(id) FROM notes");
    }

    static Endpoint shard(int number) {
        return requireNonNull(CLUSTER.shards().get(new ShardId("shard" + number)))
                .endpoint();
    }

    private static LocalCluster start() {
        LocalCluster cluster = SharedCluster.untilExit(
                Topology.ofShards(3), LocalClusterOptions.Transport.TCP, options -> options.withPoolSize(POOL));
        SharedPostgres.execute(
                cluster.router(),
                "CREATE TABLE notes (id int PRIMARY KEY, body text, hits int NOT NULL DEFAULT 0)",
                "SELECT __neki.shard_table('notes')",
                "INSERT INTO notes SELECT n, 'note ' || n FROM generate_series(1, 30) n",
                "CREATE ROLE ann LOGIN PASSWORD 'ann'; CREATE ROLE bob LOGIN PASSWORD 'bob'; GRANT ALL ON notes TO ann, bob;"
                        + " CREATE SCHEMA ann AUTHORIZATION ann");
        return cluster;
    }
}
