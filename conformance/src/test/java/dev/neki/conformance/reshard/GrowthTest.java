package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.PostgresBinaries;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cluster of one shard grows, by each of the commands in the manual, on the oldest Postgres and on the newest. */
@Tag("clients")
class GrowthTest {
    private static final Path OLDEST = Path.of("/usr/lib/postgresql/15/bin");

    @TempDir
    Path directory;

    private Endpoint endpoint;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyCommandKeepsTheRows(boolean oldest) throws IOException {
        LocalClusterOptions options = LocalClusterOptions.disposable(
                        directory.resolve("cluster"),
                        Topology.ofShards(1),
                        LocalClusterOptions.Transport.LOCAL,
                        SharedPostgres.PASSWORD)
                .withShards(3);
        try (LocalCluster cluster = LocalCluster.start(oldest ? options.withPostgresBin(OLDEST) : options);
                EmbeddedPostgres old = EmbeddedPostgres.builder(directory.resolve("old"), SharedPostgres.PASSWORD)
                        .binaries(PostgresBinaries.in(OLDEST))
                        .disposable()
                        .start();
                Database source = new Database(old.endpoint());
                Database router = new Database(cluster.router())) {
            endpoint = cluster.router();
            Village.create(source);
            Village.fill(source);
            assertThat(reshard("status").output()).contains("no workflow has been started");
            succeed("", "import", "--from", old.endpoint().url(), "--schema-only");
            Village.place(router);
            succeed("ready", "import", "--from", old.endpoint().url());
            source.run("UPDATE people SET score = 5 - score");
            succeed("ready", "status");
            succeed("done", "switch", "--max-pause", "10 s");
            Village.assertSame(router, source);
            source.run("DROP SCHEMA neki_moved CASCADE");

            router.run("""
                    CREATE TABLE stamped (id int PRIMARY KEY, at timestamptz);
                    CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at := now(); RETURN NEW; END';
                    CREATE TRIGGER stamp BEFORE UPDATE ON stamped FOR EACH ROW EXECUTE FUNCTION stamp();
                    CREATE EXTENSION moddatetime;
                    ALTER TABLE stamped ADD touched timestamptz;
                    CREATE TRIGGER touch BEFORE UPDATE ON stamped FOR EACH ROW EXECUTE FUNCTION moddatetime(touched);
                    CREATE TABLE stamps (id int);
                    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO stamps VALUES (NEW.id); RETURN NULL; END';
                    CREATE TRIGGER note AFTER UPDATE ON stamped FOR EACH ROW EXECUTE FUNCTION note();
                    CREATE POLICY noted ON stamped USING (id IN (TABLE stamps));
                    CREATE TABLE tally AS SELECT 0 AS n;
                    INSERT INTO stamped SELECT generate_series(1, 20)""", "SELECT __neki.shard_table('stamped'), __neki.reference_table('tally')");
            growWhileAReferenceTableChanges(cluster);
            router.run("UPDATE stamped SET at = NULL");
            assertThat(router.value("SELECT count(DISTINCT (at, touched)) FROM stamped"))
                    .isEqualTo("1");
            assertThat(router.value("SELECT count(*) FROM stamps")).isEqualTo("20");

            succeed("ready", "range", "--start", "c0", "--to", "shard3", "--no-switch");
            succeed("", "cancel");
            succeed("done", "range", "--start", "20", "--end", "a0", "--to", "shard3");
            succeed("done", "tenant", "people", "1", "--to", "shard1");
            succeed("done", "key", "pets", "person");
            Village.assertSame(router, source);

            Topology wanted = Topology.fromJson(router.value("SELECT __neki.get_data_topology()"))
                    .withEvenRanges(null, List.of(new ShardId("shard3"), new ShardId("shard1")))
                    .withReference(new TableName("postgres", "public", "stamped"))
                    .withUnsharded(new TableName("postgres", "public", "pets"));
            Path file = Files.writeString(directory.resolve("wanted.json"), wanted.toJson());
            succeed("done", "topology", file.toString());
            assertThat(Topology.fromJson(router.value("SELECT __neki.get_data_topology()")))
                    .isEqualTo(wanted);
            Stream.of(router, source)
                    .forEach(each ->
                            each.run("UPDATE people SET score = score + 1", "DELETE FROM people WHERE id % 10 = 3"));
            Village.assertSame(router, source);
            router.assertNoLeftovers(cluster.shards().values());
        }
    }

    private void growWhileAReferenceTableChanges(LocalCluster cluster) {
        CompletableFuture<Program> growth = Sql.meanwhile(() -> reshard("spread", "shard1", "shard2"));
        int updates = 0;
        try (Database writer = new Database(endpoint)) {
            for (; !growth.isDone(); updates++) {
                writer.run("UPDATE tally SET n = n + 1");
                LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
            }
        }
        assertThat(growth.join().output()).contains("done");
        try (Database joined =
                new Database(cluster.shard(new ShardId("shard2")).primary().endpoint())) {
            assertThat(joined.rows("TABLE tally")).containsExactly(Integer.toString(updates));
        }
    }

    private void succeed(String lastLine, String... arguments) {
        Program program = reshard(arguments);
        assertThat(program.status()).as(program.output()).isZero();
        assertThat(program.output().lines().reduce("", (earlier, later) -> later))
                .startsWith(lastLine);
    }

    private Program reshard(String... arguments) {
        return Neki.run(Stream.of(Stream.of("reshard"), Stream.of(arguments), Stream.of("--url", endpoint.url()))
                .flatMap(words -> words)
                .toArray(String[]::new));
    }
}
