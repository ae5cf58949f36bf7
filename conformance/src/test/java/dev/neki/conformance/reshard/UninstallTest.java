package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.PostgresBinaries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A router comes in front of an existing server, shards its tables, and leaves again. It is Postgres 15, as Debian's pg_dump is. */
@Tag("clients")
class UninstallTest {
    private static final Path BIN = Path.of(System.getProperty("neki.postgres-bin", "/usr/lib/postgresql/15/bin"));

    /** Stored code that the router wraps once the tables are sharded. */
    private static final String WRAPPED = """
            CREATE EXTENSION moddatetime;
            CREATE TABLE notes (id serial PRIMARY KEY, person bigint REFERENCES people, changed timestamptz CHECK (changed <= now()));
            INSERT INTO notes (person) SELECT generate_series(1, 30);
            CREATE TRIGGER changed BEFORE UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION moddatetime(changed);
            CREATE FUNCTION note_pet() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN INSERT INTO notes VALUES (-1, NEW.person, now()); RETURN NULL; END $$;
            CREATE TRIGGER noted AFTER INSERT ON pets FOR EACH ROW EXECUTE FUNCTION note_pet();
            CREATE FUNCTION today() RETURNS date BEGIN ATOMIC SELECT current_date; END;
            CREATE POLICY owners ON notes USING (person IN (SELECT person FROM pets) OR changed < now());
            CREATE RULE forget AS ON DELETE TO notes DO ALSO DELETE FROM pets WHERE person = OLD.person""";

    /** It runs in several steps, so the router gives the key of visits a condition. */
    private static final String IN_STEPS = """
            BEGIN;
            WITH person AS (INSERT INTO people (id, name, number) OVERRIDING SYSTEM VALUE VALUES (900, 'new', 900))
            INSERT INTO visits VALUES (900, '2021-01-01');
            ROLLBACK""";

    @TempDir
    Path directory;

    @Test
    void theDumpIsAsItWasBefore() throws IOException {
        try (EmbeddedPostgres existing = start("existing");
                EmbeddedPostgres spare = start("spare")) {
            Endpoint server = existing.endpoint();
            SharedPostgres.execute(server, "CREATE DATABASE village");
            Bank.create(server);
            try (Database village = new Database(server.withDatabase("village"))) {
                Village.create(village);
                Village.fill(village);
                village.run(WRAPPED);
            }
            List<String> before = dump(server);

            try (RunningRouter router = startRouter(existing, spare);
                    Database village = new Database(through(router).withDatabase("village"))) {
                Village.place(village);
                village.run("SELECT __neki.shard_table('notes')");
                assertThat(village.value(
                                "SELECT placement, shard_key, shards FROM __neki.tables WHERE table_name = 'pets'"))
                        .isEqualTo("sharded|{name}|{existing}");
                assertThat(village.error("SELECT __neki.shard_table('people', 'notes')"))
                        .startsWith("22023");
                SharedPostgres.execute(
                        through(router), "SELECT __neki.shard_table('accounts'), __neki.shard_table('transfers')");
                Neki.succeed(
                        "reshard",
                        "spread",
                        "existing",
                        "spare",
                        "--url",
                        through(router).url());
                village.run(IN_STEPS);
                assertThat(village.rows("SELECT FROM pg_proc WHERE proname ~ '_postpone_'"))
                        .isNotEmpty();
                assertRefused(through(router), "the URL is a router's");
                assertRefused(server, "a router or a sidecar is connected");
            }
            assertRefused(server, "table public.accounts of database \"postgres\" has its rows on [existing, spare]");
            assertRefused(spare.endpoint(), "the cluster has rows on existing");
            assertThatThrownBy(() -> startRouterAnew(spare, existing))
                    .hasMessageContaining("authoritative shard is existing");
            Files.delete(directory.resolve("published-topology.json"));

            try (RunningRouter router = startRouter(existing, spare);
                    Bank bank = Bank.open(Duration.ofMillis(50), through(router));
                    Database village = new Database(through(router).withDatabase("village"))) {
                bank.awaitProgress(3);
                SharedPostgres.execute(through(router), "SELECT __neki.unshard_table('accounts')");
                bank.awaitProgress(3);
                bank.audit(through(router));
                SharedPostgres.execute(through(router), "BEGIN; SELECT __neki.unshard_table('transfers'); COMMIT");
                unshard(village);
                village.run("CREATE VIEW placements AS SELECT table_name FROM __neki.tables");
            }
            assertRefused(server, "view public.placements in database \"village\" needs the router");
            SharedPostgres.execute(server.withDatabase("village"), "DROP VIEW placements");
            assertThat(Neki.succeed("uninstall", server.url())).contains("uninstalled from postgres, village");

            assertThat(dump(server)).containsExactlyElementsOf(before);
            try (Database village = new Database(server.withDatabase("village"))) {
                assertKeysHold(village);
                assertThat(village.rows("""
                        SELECT nspname FROM pg_namespace WHERE nspname ~ 'neki' UNION ALL SELECT roname FROM pg_replication_origin
                        UNION ALL SELECT tgname FROM pg_trigger WHERE tgname ~ 'neki' OR tgqual IS NOT NULL""")).isEmpty();
            }
            assertThat(Neki.succeed("uninstall", server.url())).contains("no database");
        }
    }

    /** Each step leaves other keys across shards. The first two move rows online, and the others in a transaction. */
    private static void unshard(Database village) {
        for (String table : List.of("kinds", "people")) {
            village.run("SELECT __neki.unshard_table('" + table + "')");
            assertKeysHold(village);
            assertThat(village.rows("SELECT * FROM __neki.verify()")).isEmpty();
        }
        assertThat(village.workflow("description")).isEqualTo("bring public.people to existing");
        village.run(
                "SELECT __neki.unshard_table(name::regclass) FROM unnest(ARRAY['visits', 'pets', 'notes', '\"Odd Names\".\"a \"\"log\"\"\"']) name");
        assertKeysHold(village);
        assertThat(village.rows("SELECT DISTINCT placement, global_indexes FROM __neki.tables"))
                .containsExactly("unsharded|{}");
    }

    private static void assertKeysHold(Database village) {
        assertThat(village.error("INSERT INTO visits VALUES (999, '2021-01-01')"))
                .startsWith("23503");
        assertThat(village.error("DELETE FROM kinds")).startsWith("23503");
        assertThat(village.error("DELETE FROM people WHERE id = 7")).startsWith("23503");
        assertThat(village.error("UPDATE people SET number = 1 WHERE id = 2")).startsWith("23505");
    }

    private static void assertRefused(Endpoint server, String reason) {
        Program refused = Neki.runHere("uninstall", server.url());
        assertThat(refused.output()).contains(reason);
        assertThat(refused.status()).isEqualTo(1);
    }

    private EmbeddedPostgres start(String name) {
        return EmbeddedPostgres.builder(directory.resolve(name), SharedPostgres.PASSWORD)
                .binaries(PostgresBinaries.in(BIN))
                .disposable()
                .start();
    }

    /** Starts a router that has lost the file of its topology. */
    private void startRouterAnew(EmbeddedPostgres... servers) throws IOException {
        Files.delete(directory.resolve("published-topology.json"));
        startRouter(servers).close();
    }

    /** Starts a router whose config names no topology. */
    private RunningRouter startRouter(EmbeddedPostgres... servers) throws IOException {
        String shards = Stream.of(servers)
                .map(server -> "\"%s\": {\"postgres\": {\"url\": \"%s\"}}"
                        .formatted(
                                server.data().getFileName(), server.endpoint().url()))
                .collect(Collectors.joining(", "));
        Path config = Files.writeString(
                directory.resolve("router.json"), "{\"listen\": \"127.0.0.1:0\", \"shards\": {" + shards + "}}");
        return RunningRouter.start(JsonFile.read(config, RouterConfig.class), directory);
    }

    private static Endpoint through(RunningRouter router) {
        return new Endpoint(
                EmbeddedPostgres.HOST, router.address().port(), "postgres", SharedPostgres.PASSWORD, "postgres");
    }

    /** Returns the lines of the village's dump and of the server's roles. They are sorted, as rows that have moved have a new order. */
    private static List<String> dump(Endpoint server) {
        return Stream.of(
                        Program.run(
                                BIN.resolve("pg_dump").toString(),
                                "--create",
                                server.withDatabase("village").url()),
                        Program.run(BIN.resolve("pg_dumpall").toString(), "--globals-only", "--dbname", server.url()))
                .flatMap(dump -> {
                    assertThat(dump.status()).as(dump.output()).isZero();
                    return dump.output().lines();
                })
                .filter(line -> !line.matches("\\\\(un)?restrict .*"))
                .sorted()
                .toList();
    }
}
