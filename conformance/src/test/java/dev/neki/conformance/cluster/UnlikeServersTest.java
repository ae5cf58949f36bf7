package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.sidecar.ShardIdentity;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    @Test
    void swappedServersAreRefused() {
        assertThatThrownBy(() -> router(two, one))
                .hasMessageMatching("the server at .* is shard[12], and not shard[12]");
    }

    @Test
    void serversWithoutAnIdentityGetOneOnlyIfTheirRowsAgree() {
        List.of(one, two).forEach(server -> execute(server.endpoint(), FORGET));
        assertThatThrownBy(() -> router(two, one)).hasMessageEndingWith("for shard1: it has the rows of shard2");
        assertThat(value(one.endpoint(), ShardIdentity.QUERY)).isNull();
        assertThat(value(two.endpoint(), ShardIdentity.QUERY)).isNull();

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
