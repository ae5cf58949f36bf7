package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Salts;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.PostgresBinaries;
import dev.neki.sidecar.ShardIdentity;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

/**
 * Routers in front of two servers that were set up apart: each was given the same password, and so has its own salt, and
 * the second has defaults of its own. Row 2 lies on shard1, and row 1 on shard2.
 */
class UnlikeServersTest {
    private static final String FORGET = "SELECT pg_replication_origin_drop(roname) FROM pg_replication_origin";

    @TempDir
    private static Path directory;

    private static EmbeddedPostgres one;
    private static EmbeddedPostgres two;

    @BeforeAll
    static void start() throws IOException {
        one = server("one").setting("timezone", "UTC").start();
        two = server("two")
                .setting("timezone", "Asia/Tokyo")
                .setting("datestyle", "SQL, DMY")
                .start();
        Files.writeString(
                directory.resolve("topology.json"), Topology.ofShards(2).toJson());
        try (RunningRouter router = router(one, two)) {
            execute(
                    login(router),
                    "CREATE TABLE notes (id int PRIMARY KEY, body text)",
                    "SELECT __neki.shard_table('notes')",
                    "INSERT INTO notes SELECT generate_series(1, 20)");
        }
    }

    @AfterAll
    static void stop() {
        one.close();
        two.close();
    }

    /** Otherwise anybody could test guesses of that password against the salt, without logging in. */
    @Test
    void anUnknownRolesSaltDoesNotDependOnTheRoutersPassword() {
        try (RunningRouter router = router(one, two)) {
            String salt = Salts.of(login(router), "nobody");
            execute(one.endpoint(), "ALTER ROLE postgres PASSWORD '" + SharedPostgres.PASSWORD + "'");
            assertThat(Salts.of(login(router), "nobody")).isEqualTo(salt);
        }
    }

    @Test
    void swappedServersAreRefused() {
        assertThatThrownBy(() -> router(two, one))
                .hasMessageMatching("the server at .* is shard[12], and not shard[12]");
    }

    @Test
    void serversWithoutAnIdentityGetOneOnlyIfTheirRowsAgree() {
        // Planning a scan of this table, which the search for rows tries first, would call a user's function.
        String trap = """
                CREATE SEQUENCE traces;
                CREATE FUNCTION trace() RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT nextval(''public.traces'')::int';
                CREATE TABLE trap (n int);
                CREATE STATISTICS trap ON (n + trace()) FROM trap;
                UPDATE pg_class SET relpages = 1000 WHERE relname = 'trap'""";
        List.of(one, two).forEach(server -> execute(server.endpoint(), FORGET, trap));
        assertThatThrownBy(() -> router(two, one)).hasMessageEndingWith("for shard1: it has the rows of shard2");
        assertThat(value(one.endpoint(), ShardIdentity.QUERY)).isNull();
        assertThat(value(two.endpoint(), ShardIdentity.QUERY)).isNull();

        for (EmbeddedPostgres server : List.of(one, two)) {
            assertThat(value(server.endpoint(), "SELECT is_called::text FROM traces"))
                    .isEqualTo("false");
            execute(server.endpoint(), "DROP TABLE trap; DROP FUNCTION trace; DROP SEQUENCE traces");
        }

        router(one, two).close();
        assertThat(identity(two)).isEqualTo(new ShardIdentity(identity(one).cluster(), "shard2"));
    }

    @Test
    void anEmptyServerDoesNotStandInForEitherShard() {
        try (EmbeddedPostgres empty = server("empty").start()) {
            assertThatThrownBy(() -> router(one, empty)).hasMessageEndingWith("it has none of the cluster's data");
            assertThatThrownBy(() -> router(empty, two)).hasMessageEndingWith("of whose data shard1 has none");
        }
    }

    @Test
    @Tag("clients")
    void anotherMajorVersionIsNamed() {
        try (EmbeddedPostgres older = server("older")
                .binaries(PostgresBinaries.in(UpgradeTest.OLD_POSTGRES))
                .start()) {
            assertThatThrownBy(() -> router(one, older)).hasMessageContaining("major version");
        }
    }

    @Test
    void aShardThatIsDownAtTheStartIsCheckedBeforeItsFirstUse() {
        ShardIdentity own = identity(two);
        become(two, new ShardIdentity("elsewhere", "shard2"));
        two.stop();
        try (RunningRouter router = router(one, two);
                WireClient client = WireClient.connect(login(router))) {
            two.restart();
            assertThat(client.query("SELECT id FROM notes WHERE id = 1").error().message())
                    .endsWith("it belongs to another cluster than shard1");
            assertThat(value(client, "SELECT id FROM notes WHERE id = 2")).isEqualTo("2");
            assertThat(value(client, "SELECT role FROM __neki.servers WHERE shard_uid = 'shard2'"))
                    .isEqualTo("refused");

            become(two, own);
            Eventually.until(
                    () -> Sql.state(client, "SELECT id FROM notes WHERE id = 1").equals("ok"));
        } finally {
            become(two, own);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ENCODING 'SQL_ASCII' LOCALE 'C' LOCALE_PROVIDER libc | the encoding of database "unlike" is "SQL_ASCII" there, and "UTF8" on shard1
            LOCALE_PROVIDER icu ICU_LOCALE 'en-US' | the locale provider of database "unlike" is "icu" there, and "builtin" on shard1
            BUILTIN_LOCALE 'C' | the locale of database "unlike" is "C" there, and "C.UTF-8" on shard1
            """)
    void aDatabaseWithAnotherEncodingOrCollationIsNamed(String options, String difference) {
        execute(one.endpoint(), "CREATE DATABASE unlike TEMPLATE template0");
        execute(two.endpoint(), "CREATE DATABASE unlike TEMPLATE template0 " + options);
        try {
            assertThatThrownBy(() -> router(one, two)).hasMessageEndingWith("for shard2: " + difference);
        } finally {
            List.of(one, two).forEach(server -> execute(server.endpoint(), "DROP DATABASE unlike WITH (FORCE)"));
        }
    }

    @Test
    void anotherVersionOfAnExtensionOrCustomSettingIsNamed() {
        execute(one.endpoint(), "CREATE EXTENSION pg_trgm VERSION '1.5'");
        execute(
                two.endpoint(),
                "CREATE EXTENSION pg_trgm VERSION '1.4'",
                "ALTER DATABASE postgres SET app.region = 'east'");
        try {
            assertThatThrownBy(() -> router(one, two))
                    .hasMessageEndingWith(
                            "the version of extension \"pg_trgm\" in database \"postgres\" is \"1.4\" there, and \"1.5\" on shard1");
            execute(two.endpoint(), "DROP EXTENSION pg_trgm");
            assertThatThrownBy(() -> router(one, two))
                    .hasMessageEndingWith(
                            "the setting app.region of database \"postgres\" is not the same as on shard1");
        } finally {
            execute(one.endpoint(), "DROP EXTENSION pg_trgm");
            execute(two.endpoint(), "DROP EXTENSION IF EXISTS pg_trgm", "ALTER DATABASE postgres RESET ALL");
        }
    }

    @Test
    void everyShardUsesTheSessionsSettings() {
        String seen = """
                SELECT DISTINCT '01/02/2026 00:00'::timestamptz + id * interval '0', (body || '{NULL}')::text[], 0.1::float8 * (id / id * 3),
                    current_setting('timezone') || left(id::text, 0), to_tsvector(body || 'running') FROM notes""";
        execute(
                two.endpoint(),
                "ALTER DATABASE postgres SET array_nulls = off",
                "ALTER ROLE postgres SET extra_float_digits = -3",
                "ALTER SYSTEM SET default_text_search_config = simple",
                "SELECT pg_reload_conf()");
        try (RunningRouter router = router(one, two);
                WireClient client = WireClient.connect(login(router));
                WireClient plain = WireClient.connect(one.endpoint())) {
            client.query("UPDATE notes SET body = ''").orThrow();
            List<String> expected = Sql.rows(plain, seen);
            assertThat(Sql.rows(client, seen)).isEqualTo(expected);
            assertThat(Sql.rows(client, "BEGIN; SET timezone = 'Europe/Oslo'; RESET timezone; " + seen + "; COMMIT"))
                    .isEqualTo(expected);
        } finally {
            execute(two.endpoint(), "ALTER DATABASE postgres RESET ALL", "ALTER ROLE postgres RESET ALL");
        }
    }

    @Test
    void ddlDoesNotLeaveAnExtensionAtTwoVersions() {
        execute(two.endpoint(), "CREATE EXTENSION citext VERSION '1.4'");
        try (RunningRouter router = router(one, two);
                WireClient client = WireClient.connect(login(router))) {
            assertThat(client.query("CREATE EXTENSION IF NOT EXISTS citext VERSION '1.5'")
                            .error()
                            .message())
                    .isEqualTo("extension \"citext\" would have version 1.4 on shard2, and 1.5 on shard1");
        } finally {
            execute(two.endpoint(), "DROP EXTENSION citext");
        }
    }

    @Test
    void aRoleWithAnotherSaltIsNamedAndWorksOnceItsPasswordIsSetAgain() {
        List.of(one, two)
                .forEach(server ->
                        execute(server.endpoint(), "CREATE ROLE app LOGIN PASSWORD 'same' IN ROLE pg_read_all_data"));
        var log = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("dev.neki.server.workflows.admission");
        ListAppender<ILoggingEvent> lines = new ListAppender<>();
        lines.start();
        log.addAppender(lines);
        try (RunningRouter router = router(one, two)) {
            assertThat(lines.list).singleElement().asString().contains("cannot use shard2", ": app.");
            execute(login(router), "ALTER ROLE app PASSWORD 'same'");
            assertThat(value(login(router).withLogin("app", "same"), "SELECT count(*) FROM notes"))
                    .isEqualTo("20");
        } finally {
            log.detachAppender(lines);
        }
    }

    @Test
    void thePasswordsOfAnImportAreInNoViewAndNoLog() throws IOException {
        Endpoint source = SharedPostgres.freshDatabase(
                        "CREATE ROLE importer SUPERUSER LOGIN PASSWORD 'hunter2'",
                        "CREATE FOREIGN DATA WRAPPER plain; CREATE SERVER far FOREIGN DATA WRAPPER plain",
                        "CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (password 'hunter3'); CREATE TABLE imported (id int)")
                .withLogin("importer", "hunter2");
        try (RunningRouter router = router(one, two)) {
            execute(login(router), "CREATE DATABASE loud", "ALTER DATABASE loud SET log_min_duration_statement = 0");
            execute(one.endpoint(), "ALTER DATABASE postgres SET log_statement = 'all'");
        }
        try (RunningRouter router = router(one, two);
                WireClient client = WireClient.connect(login(router).withDatabase("loud"));
                Connection driver = login(router).withDatabase("loud").connect();
                PreparedStatement importRows = driver.prepareStatement("SELECT __neki.import_rows(?)")) {
            assertThat(Sql.state(
                            client,
                            "SELECT __neki.import_schema('"
                                    + source.withLogin("importer", "hunter1").url() + "')"))
                    .isEqualTo("28P01");
            client.query("SELECT __neki.import_schema(url => '" + source.url() + "')")
                    .orThrow();
            importRows.setString(1, source.url());
            importRows.execute();
            try (WireClient watcher = WireClient.connect(login(router))) {
                for (String view :
                        List.of("pg_stat_activity", "__neki.clients", "__neki.statements", "__neki.workflows")) {
                    assertThat(Sql.rows(watcher, "SELECT * FROM " + view).toString())
                            .as(view)
                            .doesNotContain("hunter");
                }
            }
            assertThat(value(one.endpoint(), "SELECT goal FROM __neki.workflow_log"))
                    .contains("import")
                    .doesNotContain("hunter");
            client.query("SELECT __neki.switch_workflow()").orThrow();
        } catch (SQLException failure) {
            throw new AssertionError(failure);
        } finally {
            execute(one.endpoint(), "ALTER DATABASE postgres RESET ALL");
            List.of(one, two).forEach(server -> execute(server.endpoint(), "DROP DATABASE loud WITH (FORCE)"));
        }
        for (String log : List.of("one.log", "two.log")) {
            assertThat(Files.readAllLines(directory.resolve(log)))
                    .anyMatch(line -> line.contains("duration:"))
                    .noneMatch(line -> line.contains("hunter"));
        }
    }

    /** No bundled extension has a table, so the servers give one some, as CREATE EXTENSION would have. */
    @Test
    void anExtensionsTablesAreReferenceTables() {
        for (EmbeddedPostgres server : List.of(one, two)) {
            execute(server.endpoint(), "CREATE DATABASE maps");
            execute(server.endpoint().withDatabase("maps"), """
                    CREATE EXTENSION citext; CREATE TABLE systems (id int PRIMARY KEY, since timestamptz); CREATE TABLE jobs (port int);
                    INSERT INTO systems VALUES (4326, '2020-01-02 00:00Z'); INSERT INTO jobs VALUES (inet_server_port());
                    ALTER EXTENSION citext ADD TABLE systems; ALTER EXTENSION citext ADD TABLE jobs;
                    CREATE TABLE places (id int PRIMARY KEY, system int REFERENCES systems)""");
        }
        execute(one.endpoint().withDatabase("maps"), "INSERT INTO systems VALUES (990001, '2021-03-04 00:00Z')");
        String systems =
                "SELECT string_agg(id || ' ' || extract(epoch FROM since)::int, ', ' ORDER BY id) FROM systems";
        try (RunningRouter router = router(one, two);
                WireClient client = WireClient.connect(login(router).withDatabase("maps"))) {
            client.query("INSERT INTO systems VALUES (990002, now())").orThrow();
            assertThat(value(two.endpoint().withDatabase("maps"), systems))
                    .isEqualTo(value(one.endpoint().withDatabase("maps"), systems))
                    .contains("4326", "990001", "990002");
            assertThat(value(two.endpoint().withDatabase("maps"), "SELECT port FROM jobs"))
                    .isEqualTo("" + two.port());

            client.query("SELECT __neki.shard_table('places')").orThrow();
            client.query("INSERT INTO places VALUES (1, 990001), (2, 990002)").orThrow();
            assertThat(Sql.state(client, "INSERT INTO places VALUES (3, 7)")).isEqualTo("23503");

            // A table stays where it is when it joins an extension, and when it leaves one.
            client.query("CREATE TABLE own (id int); INSERT INTO own VALUES (1); ALTER EXTENSION citext ADD TABLE own")
                    .orThrow();
            String placements = "SELECT table_name, shards FROM __neki.tables ORDER BY 1";
            List<String> expected =
                    List.of("jobs|{shard1}", "own|{shard1}", "places|{shard1,shard2}", "systems|{shard1,shard2}");
            assertThat(Sql.rows(client, placements)).isEqualTo(expected);
            client.query("ALTER EXTENSION citext DROP TABLE systems").orThrow();
            assertThat(Sql.rows(client, placements)).isEqualTo(expected);
        } finally {
            List.of(one, two).forEach(server -> execute(server.endpoint(), "DROP DATABASE maps WITH (FORCE)"));
        }
    }

    private static ShardIdentity identity(EmbeddedPostgres server) {
        return ShardIdentity.parse(value(server.endpoint(), ShardIdentity.QUERY));
    }

    private static void become(EmbeddedPostgres server, ShardIdentity identity) {
        execute(server.endpoint(), FORGET + "; SELECT pg_replication_origin_create('" + identity.origin() + "')");
    }

    private static EmbeddedPostgres.Builder server(String name) {
        return EmbeddedPostgres.builder(directory.resolve(name), SharedPostgres.PASSWORD)
                .disposable();
    }

    private static RunningRouter router(EmbeddedPostgres first, EmbeddedPostgres second) {
        String json = """
                {"listen": "127.0.0.1:0", "topology": "topology.json", "threads": 1,
                 "shards": {"shard1": {"postgres": {"url": "%s"}}, "shard2": {"postgres": {"url": "%s"}}}}
                """.formatted(first.endpoint().url(), second.endpoint().url());
        return RunningRouter.start(JsonFile.parse("router", json, RouterConfig.class), directory);
    }

    private static Endpoint login(RunningRouter router) {
        return new Endpoint("127.0.0.1", router.address().port(), "postgres", SharedPostgres.PASSWORD, "postgres");
    }
}
