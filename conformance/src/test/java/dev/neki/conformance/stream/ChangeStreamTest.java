package dev.neki.conformance.stream;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.reshard.Database;
import dev.neki.conformance.stream.StreamClient.Transaction;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.workflows.stream.slot.Positions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The same transactions run on a cluster and on one Postgres, and their streams are compared. */
class ChangeStreamTest {
    private static final String SCHEMA = """
            CREATE TYPE mood AS ENUM ('calm', 'glad');
            CREATE DOMAIN mail AS text;
            CREATE TABLE done (at int);
            CREATE TABLE kinds (id int PRIMARY KEY, name text);
            CREATE TABLE people (id int PRIMARY KEY, team int NOT NULL, mail mail UNIQUE, mood mood, note text, seen timestamptz);
            ALTER TABLE people ALTER note SET STORAGE EXTERNAL;
            CREATE TABLE teams (id int PRIMARY KEY);
            CREATE TABLE tasks (team int REFERENCES teams ON UPDATE CASCADE ON DELETE CASCADE, id int, PRIMARY KEY (team, id));
            CREATE TABLE visits (id int, day int, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
            CREATE TABLE early_visits PARTITION OF visits FOR VALUES FROM (0) TO (10);
            CREATE TABLE late_visits PARTITION OF visits FOR VALUES FROM (10) TO (20);
            CREATE TABLE log (line text);
            CREATE TABLE late (id int PRIMARY KEY);
            CREATE TABLE animals (id int PRIMARY KEY);
            CREATE TABLE birds (wings int, PRIMARY KEY (id)) INHERITS (animals);
            CREATE TABLE owls (PRIMARY KEY (id)) INHERITS (birds);
            SELECT __neki.reference_table('kinds'), __neki.shard_table('people', 'team'), __neki.shard_table('teams');
            SELECT __neki.shard_table('tasks', 'team'), __neki.shard_table('visits', 'id'), __neki.shard_table('log');
            CREATE PUBLICATION changes FOR ALL TABLES;
            CREATE PUBLICATION parts FOR TABLE done, people (id, team, mood) WHERE (id % 2 = 0), visits WITH (publish_via_partition_root);
            CREATE PUBLICATION inserts FOR TABLES IN SCHEMA public WITH (publish = 'insert')""";

    /** Each line is a transaction. Where it starts with {@code ~}, a statement has several rows, whose order may differ. */
    private static final String SCRIPT = """
            INSERT INTO kinds VALUES (1, 'één'), (2, 'two')
            UPDATE kinds SET name = 'twee' WHERE id = 2; DELETE FROM kinds WHERE id = 1
            ~INSERT INTO people SELECT n, n, 'm' || n, 'calm', NULL, '2020-01-01 12:00Z' FROM generate_series(1, 12) n
            UPDATE people SET note = repeat('long ', 1000) WHERE id = 2
            UPDATE people SET team = 3 WHERE id = 2; UPDATE people SET team = 4 WHERE id = 2; UPDATE people SET team = 5 WHERE id = 2
            ~UPDATE people SET team = team + 7, mood = 'glad'
            DELETE FROM people WHERE id = 4; INSERT INTO people VALUES (4, 1); DELETE FROM people WHERE id = 4; INSERT INTO people VALUES (4, 2)
            INSERT INTO people VALUES (4, 3) ON CONFLICT (id) DO UPDATE SET team = 3; INSERT INTO people VALUES (4, 4) ON CONFLICT (id) DO UPDATE SET team = 4
            INSERT INTO teams VALUES (1); INSERT INTO teams VALUES (2); INSERT INTO teams VALUES (3); INSERT INTO teams VALUES (4); INSERT INTO tasks VALUES (1, 1)
            SAVEPOINT s; DELETE FROM teams WHERE id = 2; DELETE FROM teams WHERE id = 3; ROLLBACK TO s; DELETE FROM teams WHERE id = 4; DELETE FROM teams WHERE id = 3
            UPDATE teams SET id = 5 WHERE id = 1; UPDATE teams SET id = 6 WHERE id = 5; UPDATE teams SET id = 7 WHERE id = 6
            ~INSERT INTO visits SELECT n, n FROM generate_series(1, 15) n
            UPDATE visits SET id = 20 WHERE id = 1; UPDATE visits SET id = 21 WHERE id = 20; UPDATE visits SET id = 22, day = 19 WHERE id = 21
            INSERT INTO log SELECT 'same' FROM generate_series(1, 12)
            INSERT INTO kinds VALUES (3); INSERT INTO teams VALUES (8); TRUNCATE teams, tasks, kinds; INSERT INTO teams VALUES (9); INSERT INTO teams VALUES (10)
            DELETE FROM teams WHERE id = 1001; INSERT INTO late VALUES (21)
            DELETE FROM teams WHERE id = 1002; INSERT INTO late VALUES (22)
            INSERT INTO late SELECT generate_series(1, 9); SELECT __neki.shard_table('late'); INSERT INTO late VALUES (10)
            INSERT INTO late VALUES (11); SELECT __neki.reference_table('late'); INSERT INTO late VALUES (12)
            DELETE FROM late WHERE id = 1; SELECT __neki.shard_table('late'); DELETE FROM late WHERE id = 2; DELETE FROM late WHERE id = 3
            CREATE TABLE brief (id int PRIMARY KEY); SELECT __neki.reference_table('brief'); INSERT INTO brief VALUES (1)
            ALTER TABLE brief RENAME TO briefer; INSERT INTO briefer VALUES (2); DROP TABLE briefer
            ALTER TABLE people ADD age int DEFAULT 3; UPDATE people SET age = 4 WHERE id = 6
            ALTER TABLE late ADD drawn float8 DEFAULT random(); ALTER TABLE late DROP drawn; DELETE FROM late WHERE id = 4
            INSERT INTO animals VALUES (1); INSERT INTO birds SELECT generate_series(2, 7); INSERT INTO owls SELECT generate_series(8, 13); SELECT __neki.shard_table('animals')
            ~UPDATE animals SET id = id + 100
            ALTER TABLE animals ADD drawn float8 DEFAULT random(); ALTER TABLE animals DROP drawn; DELETE FROM animals WHERE id = 108
            INSERT INTO teams VALUES (13); SELECT pg_logical_emit_message(true, 'neki_step', int8send(999::int8)); INSERT INTO late VALUES (13); INSERT INTO teams VALUES (14); INSERT INTO teams VALUES (15)
            INSERT INTO teams VALUES (11); SELECT pg_logical_emit_message(true, 'outbox', 'inside'); INSERT INTO teams VALUES (12)
            SELECT pg_logical_emit_message(false, 'outbox', 'outside')""";

    private static Endpoint router;
    private static Endpoint postgres;

    /** Both have a slot from before the script, of which no test confirms anything. */
    @BeforeAll
    static void runScript() {
        router = SharedCluster.BY_ID_TCP.freshDatabase();
        postgres = SharedPostgres.freshDatabase();
        for (Endpoint server : List.of(router, postgres)) {
            try (Database database = new Database(server)) {
                run(database, server, SCHEMA);
                database.run("SELECT pg_create_logical_replication_slot('script', 'pgoutput')");
                SCRIPT.lines().forEach(line -> run(database, server, "BEGIN;" + line.replace("~", "") + "; COMMIT"));
                database.run("INSERT INTO done VALUES (1)");
            }
        }
    }

    @AfterAll
    static void dropSlots() {
        for (Endpoint server : List.of(router, postgres)) {
            Sql.await(server, "SELECT count(*) FROM pg_replication_slots WHERE active OR temporary", "0");
            SharedPostgres.execute(
                    server,
                    "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()");
        }
    }

    @Test
    void theStreamIsThatOfOnePostgres() {
        List<String> lines = SCRIPT.lines().toList();
        List<Transaction> expected = stream(postgres, 0, "publication_names 'changes', messages");
        List<Transaction> actual = stream(router, 0, "publication_names 'changes', messages");
        assertThat(expected).hasSameSizeAs(lines);
        for (int index = 0; index < lines.size(); index++) {
            List<String> wanted = expected.get(index).changes();
            assertThat(actual.get(index).changes()).as(lines.get(index)).containsExactlyInAnyOrderElementsOf(wanted);
            if (!lines.get(index).startsWith("~")) {
                assertThat(actual.get(index).changes()).as(lines.get(index)).isEqualTo(wanted);
            }
        }
        assertThat(actual).hasSameSizeAs(lines);
        assertThat(actual.stream()
                        .flatMap(transaction -> transaction.positions().stream())
                        .toList())
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"publication_names 'parts'", "publication_names 'inserts', binary, origin 'none'"})
    void publicationsAndOptionsChooseTheSameChanges(String options) {
        assertThat(sorted(stream(router, 0, options))).isNotEmpty().isEqualTo(sorted(stream(postgres, 0, options)));
    }

    @Test
    void valuesAreWrittenByTheSessionsSettings() {
        Map<String, String> settings =
                Map.of("TimeZone", "Asia/Tokyo", "DateStyle", "German", "client_encoding", "LATIN1");
        String options = "publication_names 'changes'";
        assertThat(sorted(stream(new StreamClient(router, settings, ISO_8859_1), 0, options)))
                .isEqualTo(sorted(stream(new StreamClient(postgres, settings, ISO_8859_1), 0, options)));
    }

    @Test
    void anotherRouterGoesOnFromAnyPosition() {
        Endpoint second = SharedCluster.secondRouter().withDatabase(router.database());
        String options = "publication_names 'changes', messages";
        List<Transaction> all = stream(router, 0, options);
        for (int index : List.of(0, 7, all.size() - 2, all.size() - 1)) {
            assertThat(stream(second, all.get(index).end(), options)).isEqualTo(all.subList(index + 1, all.size()));
        }
        assertThat(stream(second, all.get(5).positions().getLast(), options)).isEqualTo(all.subList(5, all.size()));
    }

    @Test
    void tablesAndTypesHaveTheOidsThatClientsSee() {
        try (StreamClient client = new StreamClient(router).start("script", 0)) {
            client.untilDone();
            StreamClient.Table people = client.table("people");
            assertThat(people.oid() + " " + people.types().subList(2, 4))
                    .isEqualTo(
                            Sql.value(
                                    router,
                                    "SELECT format('%s [%s, %s]', 'people'::regclass::oid, 'mail'::regtype::oid, 'mood'::regtype::oid)"));
            client.stop();
        }
    }

    @Test
    void aSlotStartsAtItsSnapshotAndGoesOnFromWhatWasConfirmed() {
        try (StreamClient client = new StreamClient(router);
                Database reader = new Database(SharedCluster.secondRouter().withDatabase(router.database()))) {
            SharedPostgres.execute(router, "INSERT INTO teams SELECT generate_series(100, 109)");
            String snapshot = client.create("fresh");
            SharedPostgres.execute(
                    router,
                    "DELETE FROM teams WHERE id >= 100",
                    "INSERT INTO teams VALUES (99)",
                    "INSERT INTO done VALUES (2)");
            reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ", "SET TRANSACTION SNAPSHOT '" + snapshot + "'");
            assertThat(reader.value("SELECT count(*) FROM teams WHERE id >= 99"))
                    .isEqualTo("10");
            reader.run("COMMIT");

            List<Transaction> all = client.start("fresh", 0).untilDone();
            assertThat(all)
                    .extracting(transaction -> transaction.changes().size())
                    .containsExactly(10, 1);
            assertThat(reader.error("SELECT pg_drop_replication_slot('fresh')")).startsWith("55006");
            client.confirm(all.getFirst().end());
            client.stop();
            assertThat(client.start("fresh", 0).untilDone()).isEqualTo(all.subList(1, 2));
            client.stop();

            long unknown = all.getLast().end() + (1L << 50);
            assertThatThrownBy(() -> client.start("fresh", unknown))
                    .hasMessageContaining("is not in the change stream");
            reader.run("SELECT pg_drop_replication_slot('fresh')");
        }
    }

    @Test
    void aConsumerCatchesUpWithTheCurrentPosition() {
        try (StreamClient client = new StreamClient(router);
                Database database = new Database(router)) {
            database.run("SELECT pg_create_logical_replication_slot('watched', 'pgoutput')");
            database.run("INSERT INTO done VALUES (3)");
            String position = database.value("SELECT pg_current_wal_lsn()");
            String caughtUp = "SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = 'watched'"
                    .formatted(position);
            assertThat(database.value(caughtUp)).isEqualTo("f");
            assertThat(client.start("watched", 0).next().end()).isLessThanOrEqualTo(Positions.parse(position));
            client.confirm(Positions.parse(position));
            Sql.await(router, caughtUp, "t");
            client.stop();
            database.run("SELECT pg_drop_replication_slot('watched')");
        }
    }

    /** That bounds how many cuts a client can have stored, and keeps their numbers from being used again after a failover. */
    @Test
    void positionsDoNotRunAheadOfTheClock() {
        try (Database database = new Database(router)) {
            long cut = 0;
            for (int call = 0; call < 15; call++) {
                cut = Positions.cutOf(Positions.parse(database.value("SELECT pg_current_wal_lsn()")));
            }
            String tenths = "SELECT ceil(extract(epoch FROM clock_timestamp() - '2025-01-01 00:00Z') * 10)";
            assertThat(cut).isLessThanOrEqualTo(Long.parseLong(database.value(tenths)));
        }
    }

    @Test
    void commandsFailAsOnPostgres() {
        List<String> commands = List.of(
                "IDENTIFY_SYSTEM",
                "SELECT 1",
                "CREATE_REPLICATION_SLOT script LOGICAL pgoutput",
                "CREATE_REPLICATION_SLOT \"Upper\" LOGICAL pgoutput",
                "CREATE_REPLICATION_SLOT other LOGICAL",
                "CREATE_REPLICATION_SLOT other LOGICAL pgoutput (SNAPSHOT 'some')",
                "CREATE_REPLICATION_SLOT brief TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT;",
                "ALTER_REPLICATION_SLOT script (FAILOVER false)",
                "DROP_REPLICATION_SLOT missing WAIT",
                "DROP_REPLICATION_SLOT 'script",
                "START_REPLICATION SLOT missing LOGICAL 0/0 (proto_version '1', publication_names 'changes')",
                "START_REPLICATION SLOT script LOGICAL 0/0 (proto_version '1')",
                "START_REPLICATION SLOT script LOGICAL 0/0 (proto_version '9', publication_names 'changes')",
                "START_REPLICATION SLOT script LOGICAL 0/0 (proto_version 'x', publication_names 'changes')",
                "START_REPLICATION SLOT script LOGICAL 0/0 (proto_version '1', publication_names 'changes', binary 'perhaps')");
        try (StreamClient actual = new StreamClient(router);
                StreamClient expected = new StreamClient(postgres)) {
            commands.forEach(
                    command -> assertThat(actual.state(command)).as(command).isEqualTo(expected.state(command)));
            for (String refused :
                    List.of("BASE_BACKUP", "START_REPLICATION 0/0", "CREATE_REPLICATION_SLOT other LOGICAL wal2json")) {
                assertThat(actual.state(refused)).as(refused).isEqualTo("0A000");
            }
        }
        Sql.await(router, "SELECT count(*) FROM pg_replication_slots WHERE slot_name = 'brief'", "0");
    }

    @Test
    void replicationNeedsItsAttribute() {
        SharedPostgres.execute(router, "CREATE ROLE stream_reader LOGIN PASSWORD 'reader'");
        Endpoint reader = router.withLogin("stream_reader", "reader");
        try (Database database = new Database(reader)) {
            assertThatThrownBy(() -> new StreamClient(reader))
                    .hasMessageContaining("permission denied to start WAL sender");
            assertThat(database.error("SELECT pg_drop_replication_slot('script')"))
                    .startsWith("42501");
            assertThat(database.error("SELECT pg_create_logical_replication_slot('mine', 'pgoutput')"))
                    .startsWith("42501");
        }
        SharedPostgres.execute(router, "ALTER ROLE stream_reader REPLICATION");
        assertThat(stream(reader, 0, "publication_names 'parts'")).isNotEmpty();
        SharedPostgres.execute(router, "DROP ROLE stream_reader");
    }

    private static void run(Database database, Endpoint server, String statements) {
        Stream.of(statements.split(";", -1))
                .filter(sql -> server.equals(router) || !sql.contains("__neki"))
                .forEach(database::run);
    }

    private static List<Transaction> stream(Endpoint server, long position, String options) {
        return stream(new StreamClient(server), position, options);
    }

    private static List<Transaction> stream(StreamClient client, long position, String options) {
        try (client) {
            List<Transaction> transactions =
                    client.start("script", position, options).untilDone();
            client.stop();
            return transactions;
        }
    }

    private static List<List<String>> sorted(List<Transaction> transactions) {
        return transactions.stream()
                .map(transaction -> transaction.changes().stream().sorted().toList())
                .toList();
    }
}
