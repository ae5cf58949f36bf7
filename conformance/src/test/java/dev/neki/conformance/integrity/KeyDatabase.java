package dev.neki.conformance.integrity;

import static java.util.Objects.requireNonNull;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A database of four shards in which tables are placed by their names: {@code a}, {@code b} and {@code c} by {@code id},
 * {@code tenants} and {@code by_tenant} by {@code tenant}, {@code keyless} at random, {@code copied} on every shard, and
 * all others on the first. The keys 2, 6, 32 and 1 lie on the four shards in turn.
 */
record KeyDatabase(LocalCluster cluster, Endpoint router) {
    static final String EMPTY =
            "DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO PUBLIC";

    private static final Map<SharedCluster, KeyDatabase> MADE = new HashMap<>();

    /** Returns the cluster's one such database, with only what the statements make in it. */
    static KeyDatabase on(SharedCluster cluster, String... statements) {
        KeyDatabase database =
                MADE.computeIfAbsent(cluster, unused -> placing(cluster.cluster(), cluster.freshDatabase()));
        SharedPostgres.execute(database.router(), EMPTY);
        SharedPostgres.execute(database.router(), statements);
        return database;
    }

    /** Declares the tables in an empty database. */
    static KeyDatabase placing(LocalCluster cluster, Endpoint router) {
        SharedPostgres.execute(router, """
                CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE TABLE c (id int); CREATE TABLE keyless ();
                CREATE TABLE tenants (tenant int); CREATE TABLE by_tenant (tenant int); CREATE TABLE copied ()""", """
                SELECT __neki.shard_table('a', 'id'), __neki.shard_table('b', 'id'), __neki.shard_table('c', 'id'),
                    __neki.shard_table('tenants', 'tenant'), __neki.shard_table('by_tenant', 'tenant'),
                    __neki.shard_table('keyless'), __neki.reference_table('copied')""");
        return new KeyDatabase(cluster, router);
    }

    /** Returns the login that goes past the router, to a shard numbered from 1. */
    Endpoint shard(int number) {
        return requireNonNull(cluster.shards().get(new ShardId("shard" + number)))
                .endpoint()
                .withDatabase(router.database());
    }

    List<String> rows(String sql) {
        try (WireClient client = WireClient.connect(router)) {
            return rows(client.query(sql));
        }
    }

    /** Returns each row's fields, with spaces between. */
    static List<String> rows(Reply reply) {
        return Sql.rows(reply, " ");
    }

    List<String> problems() {
        return rows("SELECT * FROM __neki.verify()");
    }
}
