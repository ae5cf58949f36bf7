package dev.neki.conformance.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.Values;
import dev.neki.topology.KeyType;
import java.util.HashSet;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Defaults, triggers, placements and errors of COPY FROM. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CopyTablesTest {
    private final CopyTwins twins = new CopyTwins(SharedCluster.BY_ID_TCP);

    @AfterAll
    void close() {
        twins.close();
    }

    private static String lines(int count, IntFunction<String> line) {
        return IntStream.rangeClosed(1, count).mapToObj(line).collect(Collectors.joining("\n", "", "\n"));
    }

    @Test
    void defaultsAreDrawnInTheOrderOfTheLines() {
        twins.execute("CREATE SEQUENCE codes");
        twins.sharded(
                "tickets",
                "(id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, number smallserial, title text, size int,"
                        + " code text DEFAULT E'a,\"\\t\\n' || nextval('codes'), twice int GENERATED ALWAYS AS (size * 2) STORED)");
        twins.load("tickets", "(title) FROM STDIN", lines(50, line -> "t" + line));
        twins.same("SELECT currval('tickets_id_seq')");
        twins.load("tickets", "(title) FROM STDIN (FORMAT csv, FORCE_NULL *)", "a\n\"\"\n\n");
        twins.load("tickets", "(title) FROM STDIN BINARY", twins.output("COPY tickets (title) TO STDOUT BINARY"));
        twins.load("tickets", "(id, title, code) FROM STDIN (DEFAULT 'D')", "D\ta\tx\n900\tb\tD\nD\tc\tD\n");
        twins.load("tickets", "(id, size) FROM STDIN (DEFAULT 'D', ON_ERROR ignore)", "D\t1\nD\tx\nD\t3\n");
        twins.load("tickets", "(size) FROM STDIN WHERE id % 2 = 0", lines(10, Integer::toString));
        twins.assertPlaced("tickets", KeyType.INT8);
        twins.load("tickets", "(title, size) FROM STDIN CSV", "\"a\nb\",1\nc,2\n\"d\ne\",3\nf,x\n");
        twins.load("tickets", "(title, size) FROM STDIN", "a\t1\nb\n");
        twins.load("tickets", "(title) FROM STDIN (DEFAULT 'D')", "a\nD\n");
    }

    @Test
    void aTableMadeInTheTransactionLoadsFrozen() {
        twins.execute("BEGIN");
        twins.sharded("fresh", "(id serial PRIMARY KEY, title text)");
        twins.same("COPY fresh (title) FROM STDIN (FREEZE)", lines(20_000, line -> "t" + line));
        twins.execute("COMMIT");
        twins.same("SELECT count(*), max(id), count(*) FILTER (WHERE title <> 't' || id) FROM fresh");
    }

    @Test
    void volatileKeysAreComputedOnceAndTheTimeIsOne() {
        twins.execute(
                "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.touched = now(); RETURN NEW; END $$");
        twins.sharded(
                "stamped",
                "(id uuid DEFAULT gen_random_uuid(), made timestamptz DEFAULT now(), given timestamp, touched timestamptz)",
                "id");
        twins.execute("CREATE TRIGGER stamp BEFORE INSERT ON stamped FOR EACH ROW EXECUTE FUNCTION stamp()");
        twins.execute("BEGIN", "SET LOCAL TimeZone = 'Asia/Kolkata'", "SET LOCAL DateStyle = SQL");
        twins.same("COPY stamped (given) FROM STDIN WHERE made = CURRENT_TIMESTAMP", lines(40, line -> "Now"));
        twins.same(
                "SELECT count(DISTINCT id), bool_and(made = now() AND touched = now() AND given = LOCALTIMESTAMP) FROM stamped");
        twins.execute("COMMIT");
        twins.assertPlaced("stamped", KeyType.UUID);
    }

    @Test
    void relativeTimesAreTheRoutersAlsoWhereAnEscapeHidesThem() {
        List<String> keys =
                List.of("n\\157w", "now()", "(NOW)", "today", "Tomorrow 10:30", "09:00 yesterday", "tod\\141y UTC");
        twins.sharded("relative", "(at timestamptz, n int, day date)", "at");
        twins.execute("BEGIN", "SET LOCAL TimeZone = 'Pacific/Apia'", "SET LOCAL DateStyle = 'SQL, DMY'");
        twins.same(
                "COPY relative FROM STDIN",
                lines(keys.size(), line -> keys.get(line % keys.size()) + "\t" + line + "\ttomorrow"));
        twins.same(
                "SELECT n, at = now(), CASE WHEN at <> now() THEN at - CURRENT_DATE END, day - CURRENT_DATE FROM relative ORDER BY n");
        twins.execute("COMMIT");
        twins.assertPlaced("relative", KeyType.TIMESTAMPTZ);
    }

    @Test
    void aRowMayReferToOneInALaterBatch() {
        twins.execute("CREATE SEQUENCE tags");
        twins.sharded(
                "nodes",
                "(tenant int, id int, parent int, tag text DEFAULT 'n' || nextval('tags'), PRIMARY KEY (tenant, id),"
                        + " FOREIGN KEY (tenant, parent) REFERENCES nodes)",
                "tenant");
        String data = lines(17_000, line -> "1\t" + line + "\t" + (line == 1 ? "17000" : "\\N"));
        assertThat(twins.same("COPY nodes (tenant, id, parent) FROM STDIN", data))
                .contains("COPY 17000");
    }

    @Test
    void allCopiesOfAReferenceTableAreAlike() {
        twins.reference(
                "kinds",
                "(id serial PRIMARY KEY, name text UNIQUE, luck float8 DEFAULT random(), made timestamptz DEFAULT clock_timestamp())");
        twins.same("COPY kinds (name) FROM STDIN", lines(30, line -> "k" + line));
        twins.same("COPY kinds (name) FROM STDIN", "new\n");
        twins.same("COPY kinds (id, name) TO STDOUT");
        assertThat(new HashSet<>(
                        twins.onShards("SELECT * FROM kinds ORDER BY id", true).values()))
                .hasSize(1);
        twins.same("COPY kinds (name) FROM STDIN WHERE random() < 2 AND name <> 'b'", "a\nb\nc\n");
        twins.same("COPY kinds (id, name) TO STDOUT");
        twins.router
                .run(new Request.Simple(
                        "COPY kinds (name) FROM STDIN WHERE random() < 0.5", lines(30, line -> "r" + line)))
                .orThrow();
        assertThat(new HashSet<>(
                        twins.onShards("SELECT * FROM kinds ORDER BY id", true).values()))
                .hasSize(1);
    }

    @Test
    void keylessRowsSpreadEvenlyAndPartitionsFollowTheirParent() {
        twins.sharded("log", "(line text)");
        twins.load("log", "FROM STDIN", lines(400, Integer::toString));
        assertThat(twins.onShards("SELECT * FROM log", false).values()).allMatch(rows -> rows.size() == 100);
        twins.sharded("parted", "(id int, day int) PARTITION BY RANGE (day)", "id");
        twins.execute(
                "CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (5)",
                "CREATE TABLE late (day int, id int)",
                "ALTER TABLE parted ATTACH PARTITION late FOR VALUES FROM (5) TO (10)");
        twins.load("parted", "FROM STDIN", lines(30, line -> line + "\t" + line % 10));
        twins.same("COPY late FROM STDIN", lines(30, line -> "7\t" + line));
        twins.assertPlaced("parted", KeyType.INT4);
        twins.same("COPY late TO STDOUT");
        twins.same("COPY parted TO STDOUT");
        twins.load("parted", "FROM STDIN", lines(30, line -> line + "\t" + line));
    }

    @Test
    void errorsAndNoticesNameTheClientsLine() {
        twins.sharded("checked", "(id int PRIMARY KEY, n int CHECK (n >= 0))");
        twins.load("checked", "FROM STDIN (HEADER)", lines(60_000, line -> line + "\t" + (line < 41_234 ? "1" : "x")));
        twins.load("checked", "FROM STDIN", lines(60_000, line -> (line == 2 ? 1 : line) + "\t1"));
        twins.load("checked", "FROM STDIN", lines(50, line -> line + "\t" + (20 - line)));
        String spoilt = lines(50, line -> line + "\t" + (line % 6 == 0 ? "x" : "1"));
        for (String level : List.of("warning", "notice")) {
            twins.execute("SET client_min_messages = " + level);
            for (String options : List.of(
                    "",
                    ", LOG_VERBOSITY verbose",
                    ", LOG_VERBOSITY silent",
                    ", REJECT_LIMIT 8",
                    ", REJECT_LIMIT 7",
                    ", REJECT_LIMIT 1, LOG_VERBOSITY verbose")) {
                twins.load("checked", "FROM STDIN (ON_ERROR ignore" + options + ")", spoilt);
            }
        }
        twins.execute("BEGIN", "SAVEPOINT before");
        twins.same("COPY checked FROM STDIN", spoilt);
        twins.execute("ROLLBACK TO before");
        twins.same("COPY checked FROM STDIN; SELECT count(*) FROM checked", lines(9, line -> line + "\t1"));
        twins.execute("COMMIT", "BEGIN READ ONLY");
        twins.same("COPY checked FROM STDIN");
        twins.execute("ROLLBACK");
    }

    @Test
    void anErrorComesWhileTheClientIsSilent() {
        twins.sharded("waited", "(id int PRIMARY KEY, n int)");
        twins.execute("CREATE TABLE alone (id int, n int)");
        for (String table : List.of("waited", "alone")) {
            twins.router.send(new FrontendMessage.Query("COPY " + table + " FROM STDIN"));
            assertThat(twins.router.read()).isInstanceOf(BackendMessage.CopyInResponse.class);
            twins.router.send(new FrontendMessage.CopyData(Bytes.utf8("1\t1\n2\tx\n")));
            assertThat(twins.router.reply("").error())
                    .extracting(Diagnostic::sqlState)
                    .isEqualTo("22P02");
            twins.router.send(new FrontendMessage.CopyData(Bytes.utf8("3\t3\n")), FrontendMessage.CopyDone.INSTANCE);
            twins.same("SELECT * FROM " + table);
        }
    }

    @Test
    void aSyncDuringTheDataIsIgnored() {
        twins.sharded("synced", "(id int PRIMARY KEY)");
        twins.router.send(
                new FrontendMessage.Parse("", "COPY synced FROM STDIN", List.of()),
                new FrontendMessage.Bind("", "", Formats.TEXT, Values.NONE, Formats.TEXT),
                new FrontendMessage.Execute("", 0),
                FrontendMessage.Sync.INSTANCE,
                new FrontendMessage.CopyData(Bytes.utf8("1\n2\n3\n")),
                FrontendMessage.CopyDone.INSTANCE,
                FrontendMessage.Sync.INSTANCE);
        assertThat(twins.router.reply("").tags()).containsExactly("COPY 3");
        assertThat(twins.router.query("SELECT * FROM synced").orThrow().rows()).hasSize(3);
    }

    @Test
    void aClientThatVanishesLeavesNoRowAndNoLock() {
        twins.sharded("left_behind", "(id int PRIMARY KEY)");
        try (WireClient client = WireClient.connect(twins.endpoint())) {
            client.send(new FrontendMessage.Query("COPY left_behind FROM STDIN"));
            assertThat(client.read()).isInstanceOf(BackendMessage.CopyInResponse.class);
            client.send(new FrontendMessage.CopyData(Bytes.utf8(lines(50_000, Integer::toString))));
        }
        twins.execute("ALTER TABLE left_behind ADD n int");
        twins.same("SELECT * FROM left_behind");
    }

    @Test
    void whatWouldGoWrongIsRefused() {
        twins.sharded("guarded", "(id int PRIMARY KEY)");

        twins.router.query("BEGIN; SET LOCAL __neki.fanout = single").orThrow();
        assertRefused("COPY guarded FROM STDIN");
        twins.router.query("ROLLBACK").orThrow();
        twins.router.query("BEGIN; SET LOCAL __neki.fanout = single").orThrow();
        assertRefused("COPY guarded FROM '/dev/null'");
        twins.router.query("ROLLBACK; BEGIN READ ONLY").orThrow();
        assertRefused("COPY guarded TO '/dev/null'");
        twins.router
                .query("ROLLBACK; BEGIN; CREATE RULE ignored AS ON INSERT TO guarded DO INSTEAD NOTHING")
                .orThrow();
        assertRefused("COPY guarded FROM '/dev/null'");
        twins.router.query("ROLLBACK").orThrow();
    }

    @Test
    void theAuthoritativeShardReadsAndWritesFilesForAllShards() {
        twins.sharded("filed", "(id serial PRIMARY KEY, name varchar(3), tags text[])");
        twins.load(
                "filed",
                "(name, tags) FROM PROGRAM 'echo name,tags; echo a,{x}; echo ,' (FORMAT csv, HEADER match)",
                "");

        twins.same("COPY filed (name) FROM PROGRAM 'seq 20' WHERE id % 3 = 0");
        twins.assertPlaced("filed", KeyType.INT4);
        // The servers may run as another user, so the files are in their own directories.
        for (String options : List.of("(FORMAT csv, HEADER, NULL '-')", "(FORMAT binary)")) {
            String program = "PROGRAM 'cat > filed.copy' ";
            twins.same("COPY (SELECT * FROM filed ORDER BY id) TO " + program + options);
            twins.same("SELECT pg_read_binary_file('filed.copy')");
            twins.load("filed", "FROM 'filed.copy' " + options, "");
        }
        twins.same("COPY filed (name) FROM PROGRAM 'echo b; echo long'");
        twins.same("COPY filed TO 'relative'");
        twins.same("COPY filed FROM '/no/such/file'");
        twins.load(
                "filed", "FROM STDIN (ENCODING 'LATIN8')", new byte[] {'1', '\t', (byte) 0xF0, '\t', '{', '}', '\n'});
        twins.same("COPY filed TO STDOUT (ENCODING 'LATIN8')");
        twins.same("COPY filed TO STDOUT (ENCODING 'none')");
    }

    @Test
    void triggersAndConditionsInTheRouterGoWithAnyOption() {
        twins.sharded("tested", "(id int PRIMARY KEY, n int DEFAULT 7, tags text[])");
        twins.execute(
                "CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM tested); END $$",
                "CREATE FUNCTION rekey() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.id = total(); RETURN NEW; END $$");
        twins.load("tested", "(id) FROM STDIN WHERE total() < n", lines(10, Integer::toString));
        twins.execute("CREATE TRIGGER rekey BEFORE INSERT ON tested FOR EACH ROW EXECUTE FUNCTION rekey()");
        twins.load(
                "tested",
                "FROM STDIN (DEFAULT 'D', ON_ERROR ignore) WHERE id > 1",
                "1\t1\t{}\n2\tD\t{a}\n3\tx\t{}\n4\t4\t{}\n");
        twins.load("tested", "FROM STDIN BINARY", twins.output("COPY tested TO STDOUT BINARY"));
        twins.assertPlaced("tested", KeyType.INT4);
        twins.same("COPY tested FROM STDIN WHERE id IN (SELECT 1)");
        twins.same("COPY tested FROM '/dev/null' (FREEZE)");
        twins.same("TRUNCATE tested; COPY tested FROM STDIN (FREEZE)", "1\t1\t{}\n");
    }

    @Test
    void anEmptyDefaultIsNotAnEmptyMarker() {
        twins.sharded("blank", "(tenant text DEFAULT '', a text, b text DEFAULT 'b')", "tenant");
        twins.load("blank", "(a, b) FROM STDIN (NULL '')", "x\t\n\t\\N\n\t\n");
        twins.load("blank", "FROM STDIN (DEFAULT '')", "\tx\t\nt\t\\N\ty\n");
        twins.assertPlaced("blank", KeyType.TEXT);
    }

    @Test
    void theAuthoritativeShardRunsItsOwnTablesAlone() {
        twins.execute(
                "CREATE TABLE unsharded (id serial, name text, made timestamptz DEFAULT now())",
                "CREATE TEMP TABLE scratch (n int)");
        twins.same("COPY unsharded (id, name) FROM PROGRAM 'echo 7,a' CSV");
        twins.same("COPY (SELECT id FROM unsharded) TO '/dev/null'");
        twins.same("COPY scratch FROM STDIN; COPY scratch TO STDOUT", "1\n2\n");
        twins.execute("BEGIN");
        twins.same("COPY unsharded (name) FROM STDIN", "b\nc\n");
        twins.same("SELECT id, name, made = now(), currval('unsharded_id_seq') FROM unsharded");
        twins.execute("COMMIT", "DISCARD TEMP");
    }

    @Test
    void keysAreFoundInADatabaseOfAnotherEncoding() {
        twins.router
                .query("CREATE DATABASE copy_latin TEMPLATE template0 ENCODING LATIN1 LOCALE 'C' BUILTIN_LOCALE 'C'")
                .orThrow();
        try (WireClient client = WireClient.connect(twins.endpoint().withDatabase("copy_latin"))) {
            client.query("SET client_encoding = UTF8").orThrow();
            client.query("CREATE TABLE words (word text PRIMARY KEY)").orThrow();
            client.query("SELECT __neki.shard_table('words')").orThrow();
            List<String> words = List.of("é", "åsa", "über", "ñ", "ß");
            client.run(new Request.Simple("COPY words FROM STDIN", String.join("\n", words)))
                    .orThrow();
            assertThat(words)
                    .allMatch(word -> client.query("SELECT FROM words WHERE word = '" + word + "'")
                                    .rows()
                                    .size()
                            == 1);
            client.run(new Request.Simple("COPY words FROM STDIN", "\\xe8\né\\350\n\\\\xe8\n"))
                    .orThrow();
            assertThat(List.of("è", "éè", "\\xe8"))
                    .allMatch(word -> client.query("SELECT FROM words WHERE word = '" + word + "'")
                                    .rows()
                                    .size()
                            == 1);
        }
    }

    @Test
    void aRoleNeedsItsPrivilegesAndSeesItsPolicies() {
        twins.sharded("private", "(id int PRIMARY KEY, secret text)");
        twins.same("COPY private FROM STDIN", lines(20, line -> line + "\ts"));
        twins.execute(
                "CREATE ROLE copy_reader",
                "GRANT SELECT (id), INSERT (id) ON private TO copy_reader",
                "GRANT pg_execute_server_program TO copy_reader",
                "SET ROLE copy_reader");
        twins.same("COPY private FROM PROGRAM 'false'");
        twins.same("COPY private (id) FROM STDIN", "21\n22\n");
        twins.same("COPY private FROM STDIN", "23\ts\n");
        twins.same("COPY private TO STDOUT");
        twins.execute(
                "RESET ROLE",
                "ALTER TABLE private ENABLE ROW LEVEL SECURITY",
                "CREATE POLICY few ON private USING (id < 9)",
                "SET ROLE copy_reader");
        twins.same("COPY private (id) TO STDOUT");
        twins.same("COPY private (id) FROM STDIN", "0\n");
        twins.execute("RESET ROLE");
    }

    @Test
    void aSettingThatATriggerChangesStaysWithItsClient() {
        twins.execute(
                "CREATE TABLE noted (id int)",
                "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN SET work_mem = '7MB'; RETURN NEW; END $$",
                "CREATE TRIGGER note BEFORE INSERT ON noted FOR EACH ROW EXECUTE FUNCTION note()");
        twins.same("COPY noted FROM STDIN", "1\n");
        try (WireClient other = WireClient.connect(twins.endpoint())) {
            assertThat(other.query("SELECT current_setting('work_mem') FROM noted")
                            .rows()
                            .getFirst()
                            .text(0))
                    .isNotEqualTo("7MB");
        }
        twins.same("SHOW work_mem");
        twins.execute("RESET work_mem");
    }

    private void assertRefused(String sql) {
        assertThat(twins.router.query(sql).error())
                .as(sql)
                .extracting(Diagnostic::sqlState)
                .isEqualTo("0A000");
    }
}
