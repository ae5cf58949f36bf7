package dev.neki.conformance.clients;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.server.embedded.Endpoint;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Debezium and pg_recvlogical read a router's change stream as they do that of one Postgres. */
@Tag("clients")
class ChangeConsumersTest {
    private static final String[] SCHEMA = {
        "CREATE TYPE mood AS ENUM ('calm', 'glad')",
        "CREATE TABLE people (id int PRIMARY KEY, team int NOT NULL, mood mood, born date)",
        "CREATE TABLE kinds (id int PRIMARY KEY, name text)",
        "INSERT INTO people SELECT n, n, 'calm', '2000-01-01' FROM generate_series(1, 8) n",
        "INSERT INTO kinds VALUES (1, 'one')"
    };

    private static final String PLACE = "SELECT __neki.shard_table('people', 'team'), __neki.reference_table('kinds')";

    @TempDir
    private Path directory;

    @Test
    void debeziumTakesASnapshotStreamsAndResumesOnAnotherRouter() throws IOException {
        Endpoint postgres = SharedPostgres.freshDatabase(SCHEMA);
        Endpoint router = SharedCluster.BY_ID_TCP.freshDatabase(SCHEMA);
        SharedPostgres.execute(router, PLACE);
        assertThat(events(router, SharedCluster.secondRouter().withDatabase(router.database())))
                .hasSize(17)
                .isEqualTo(events(postgres, postgres));
    }

    @Test
    void pgRecvlogicalCreatesReadsAndDropsASlot() {
        Endpoint router = SharedCluster.BY_ID_TCP.freshDatabase(SCHEMA);
        SharedPostgres.execute(router, PLACE, "CREATE PUBLICATION changes FOR ALL TABLES");
        recvlogical(router, "--create-slot", "--plugin=pgoutput");
        for (String name : List.of("first", "second")) {
            SharedPostgres.execute(router, "INSERT INTO kinds SELECT max(id) + 1, '" + name + "' FROM kinds");
            Path file = directory.resolve(name);
            String end = Sql.value(router, "SELECT pg_current_wal_lsn()");
            recvlogical(
                    router,
                    "--start",
                    "--no-loop",
                    "--endpos=" + end,
                    "--file=" + file,
                    "-oproto_version=1",
                    "-opublication_names=changes");
            assertThat(file)
                    .content(ISO_8859_1)
                    .containsOnlyOnce(name)
                    .doesNotContain(name.equals("first") ? "second" : "first");
        }
        Sql.await(router, "SELECT active FROM pg_replication_slots", "f");
        recvlogical(router, "--drop-slot");
    }

    private static void recvlogical(Endpoint router, String... options) {
        Program program = Program.run(Stream.concat(
                        Stream.of("pg_recvlogical", "--dbname=" + router.url(), "--slot=tool"), Stream.of(options))
                .toArray(String[]::new));
        assertThat(program.status()).as(program.output()).isZero();
    }

    /** Returns the snapshot's events, sorted, and then those of two runs of the engine. */
    private List<String> events(Endpoint first, Endpoint second) throws IOException {
        List<String> events = new ArrayList<>();
        Path offsets = directory.resolve("offsets" + first.port());
        try (Engine engine = new Engine(first, offsets)) {
            events.addAll(engine.take(9).stream().sorted().toList());
            SharedPostgres.execute(
                    first,
                    "UPDATE people SET team = 2, mood = 'glad' WHERE id = 1; UPDATE people SET team = 3 WHERE id = 1; UPDATE kinds SET name = 'uno'",
                    "INSERT INTO people VALUES (9, 4, 'glad')");
            events.addAll(engine.take(4));
        }
        SharedPostgres.execute(
                first,
                "DELETE FROM people WHERE id = 2; INSERT INTO people VALUES (2, 5); INSERT INTO kinds VALUES (2)");
        Sql.await(second, "SELECT active FROM pg_replication_slots WHERE slot_name = 'debezium'", "f");
        try (Engine engine = new Engine(second, offsets)) {
            SharedPostgres.execute(first, "DELETE FROM kinds WHERE id = 1");
            events.addAll(engine.take(4));
        }
        Sql.await(second, "SELECT active FROM pg_replication_slots WHERE slot_name = 'debezium'", "f");
        SharedPostgres.execute(second, "SELECT pg_drop_replication_slot('debezium')");
        return events;
    }

    /** The embedded engine, with no more settings than it needs. It creates its publication and its slot itself. */
    private static final class Engine implements AutoCloseable {
        private static final ObjectMapper JSON = new ObjectMapper();

        private final Queue<String> values = new ConcurrentLinkedQueue<>();
        private final DebeziumEngine<ChangeEvent<String, String>> engine;
        private volatile @Nullable Throwable failure;

        Engine(Endpoint server, Path offsets) {
            Properties settings = new Properties();
            settings.putAll(Map.of(
                    "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                    "plugin.name", "pgoutput",
                    "database.hostname", server.host(),
                    "database.port", Integer.toString(server.port()),
                    "database.user", server.user(),
                    "database.password", server.password(),
                    "database.dbname", server.database()));
            settings.putAll(Map.of(
                    "name",
                    "test",
                    "errors.max.retries",
                    "0",
                    "topic.prefix",
                    "test",
                    "tombstones.on.delete",
                    "false",
                    "converter.schemas.enable",
                    "false",
                    "offset.storage.file.filename",
                    offsets.toString(),
                    "offset.flush.interval.ms",
                    "0"));
            engine = DebeziumEngine.create(Json.class)
                    .using(settings)
                    .using((success, message, error) -> failure = error)
                    .notifying(event -> values.add(event.value()))
                    .build();
            Thread.ofPlatform().start(engine);
        }

        /** Returns the next events, without their times and positions. */
        List<String> take(int count) throws IOException {
            Eventually.until(() -> values.size() >= count || failure != null, () -> count + " events in " + values);
            assertThat(failure).isNull();
            List<String> events = new ArrayList<>();
            while (events.size() < count) {
                JsonNode event = JSON.readTree(values.remove());
                events.add(event.path("op") + " " + event.at("/source/table") + " " + event.path("before") + " "
                        + event.path("after"));
            }
            return events;
        }

        @Override
        public void close() throws IOException {
            engine.close();
        }
    }
}
