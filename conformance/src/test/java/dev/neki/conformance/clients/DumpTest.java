package dev.neki.conformance.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.cluster.LocalClusterOptions.Transport;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.PostgresBinaries;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** pg_dump through a router, on shards of Postgres 15, which is the oldest that is supported and Debian's. */
@Tag("clients")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DumpTest {
    private static final Path BIN = Path.of(System.getProperty("neki.postgres-bin", "/usr/lib/postgresql/15/bin"));

    private final Path directory = Directories.temporary();
    private EmbeddedPostgres plain;
    private LocalCluster cluster;
    private Endpoint source;
    private List<String> expected;

    @BeforeAll
    void start() {
        plain = EmbeddedPostgres.builder(directory.resolve("plain"), SharedPostgres.PASSWORD)
                .binaries(PostgresBinaries.in(BIN))
                .disposable()
                .start();
        Topology topology = Topology.ofShards(3);
        for (String database : List.of("source", "from_script", "from_archive")) {
            String orderKey = database.equals("from_script") ? "customer_id" : "id";
            topology = topology.withReference(new TableName(database, "public", "countries"))
                    .withSharded(new TableName(database, "public", "customers"), List.of("id"))
                    .withSharded(new TableName(database, "public", "orders"), List.of(orderKey))
                    .withSharded(new TableName(database, "public", "events"), List.of("tenant"));
        }
        cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        directory.resolve("cluster"), topology, Transport.LOCAL, SharedPostgres.PASSWORD)
                .withPostgresBin(BIN));
        Path schema = Library.PROGRAMS.resolve("dumped.sql");
        source = play(schema, create(cluster.router(), "source"));
        expected = contents(play(schema, create(plain.endpoint(), "source")));
    }

    @AfterAll
    void stop() {
        cluster.close();
        plain.close();
        Directories.delete(directory);
    }

    @Test
    void aScriptIsPostgresOwnAndRestoresAnywhere() {
        assertAsExpected(source);
        Path script = directory.resolve("dump.sql");
        run("pg_dump", "--file", script.toString(), source.url());
        for (Endpoint server : List.of(plain.endpoint(), cluster.router())) {
            assertRestored(play(script, create(server, "from_script")));
        }
    }

    @Test
    void aParallelDumpHasOneSnapshotAndRestoresInParallel() {
        String archive = directory.resolve("archive").toString();
        SharedPostgres.execute(source, "CREATE TABLE transfers (amount int)");
        AtomicBoolean dumping = new AtomicBoolean(true);
        CompletableFuture<Void> writer =
                CompletableFuture.runAsync(() -> transfer(dumping), Thread::startVirtualThread);
        try {
            run("pg_dump", "--format=directory", "--jobs=3", "--file", archive, source.url());
        } finally {
            dumping.set(false);
        }
        writer.join();
        undoTransfers(source);
        for (Endpoint server : List.of(plain.endpoint(), cluster.router())) {
            Endpoint restored = create(server, "from_archive");
            run("pg_restore", "--exit-on-error", "--jobs=3", "--dbname", restored.url(), archive);
            undoTransfers(restored);
            assertRestored(restored);
        }
    }

    /** This psql cannot list the databases of a newer Postgres, so the other tests of it leave that out. */
    @Test
    void psqlListsTheDatabases() {
        assertThat(run("psql", "-X", "--list", source.url())).contains("source", "template0");
    }

    /** Changes two tables, on all shards, in each transaction. */
    private void transfer(AtomicBoolean wanted) {
        try (WireClient client = WireClient.connect(source)) {
            while (wanted.get()) {
                client.query("UPDATE orders SET total = total + 1; INSERT INTO transfers VALUES (1)")
                        .orThrow();
            }
        }
    }

    /** Gives the first totals back, unless the data has some transaction in part. */
    private static void undoTransfers(Endpoint database) {
        SharedPostgres.execute(
                database, "UPDATE orders SET total = total - (SELECT count(*) FROM transfers)", "DROP TABLE transfers");
    }

    private void assertAsExpected(Endpoint database) {
        List<String> surplus = new ArrayList<>(contents(database));
        List<String> missing = new ArrayList<>(expected);
        missing.removeIf(surplus::remove);
        assertThat(Map.of("surplus", surplus, "missing", missing))
                .allSatisfy((kind, lines) -> assertThat(lines).isEmpty());
    }

    private void assertRestored(Endpoint database) {
        SharedPostgres.execute(database, "REFRESH MATERIALIZED VIEW other.top");
        assertAsExpected(database);
        try (WireClient client = WireClient.connect(database)) {
            assertThat(client.query("SELECT nextval('orders_id_seq') > max(id) FROM orders")
                            .orThrow()
                            .rows()
                            .getFirst()
                            .text(0))
                    .isEqualTo("t");
            assertThat(client.query("INSERT INTO customers (name, email) VALUES ('twin', '7@example.com')")
                            .error())
                    .extracting(Diagnostic::message)
                    .asString()
                    .contains("customers_email_key");
            assertThat(client.query("DELETE FROM customers WHERE id = 3; SELECT * FROM orders")
                            .rows())
                    .hasSize(195);
        }
    }

    /**
     * Returns a dump's lines. A router's differs in the order of rows, and in how far the sequences stand ahead.
     */
    private static List<String> contents(Endpoint database) {
        return run("pg_dump", database.url())
                .lines()
                .filter(line -> !line.isEmpty() && !line.matches("\\\\(un)?restrict .*"))
                .map(line -> line.replaceFirst("(setval\\('[^']*'), \\d+", "$1"))
                .toList();
    }

    private static Endpoint create(Endpoint server, String database) {
        SharedPostgres.execute(server, "CREATE DATABASE " + database);
        return server.withDatabase(database);
    }

    private static Endpoint play(Path script, Endpoint database) {
        run("psql", "-X", "--quiet", "--set=ON_ERROR_STOP=1", "--file", script.toString(), database.url());
        return database;
    }

    private static String run(String program, String... arguments) {
        Program ended = Program.run(Stream.concat(Stream.of(BIN.resolve(program).toString()), Stream.of(arguments))
                .toArray(String[]::new));
        assertThat(ended.status()).as(ended.output()).isZero();
        return ended.output();
    }
}
