package dev.neki.conformance.federation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A scan gives all of a source's rows, each once and each valid for its column, or it fails. */
class IncompleteSourcesTest {
    private static final int ROWS = 200_000;

    private static Federated db;

    @BeforeAll
    static void start() {
        db = new Federated(SharedCluster.ONE_SHARD);
    }

    @AfterAll
    static void stop() {
        db.close();
    }

    @Test
    void aDamagedParquetPageAfterTheFirstRowsIsAnError() throws IOException {
        Path file = db.files.resolve("pages.parquet");
        Sources.parquet(file, "SELECT n, md5(n::text) AS word FROM range(" + 2 * ROWS + ") t(n)");
        db.execute("CREATE FOREIGN TABLE pages () SERVER files OPTIONS (path 'pages.parquet')");
        String all = "SELECT count(n), count(word) FROM pages";
        assertThat(db.rows(all)).containsExactly(2 * ROWS + "|" + 2 * ROWS);

        byte[] bytes = Files.readAllBytes(file);
        Arrays.fill(bytes, bytes.length * 6 / 10, bytes.length * 95 / 100, (byte) 0xFF);
        db.write("pages.parquet", bytes);
        assertThat(db.rows("SELECT n FROM pages LIMIT 1")).containsExactly("0");
        assertThat(db.error(all)).startsWith("22000").contains("pages.parquet");
        assertThat(db.error("SELECT count(word) FROM pages WHERE n > 5")).startsWith("22000");
    }

    @ParameterizedTest
    @CsvSource({"csv, n, 2", "jsonl, {\"n\": 1}, {\"n\": 2}"})
    void gzipThatIsCutAnywhereButBetweenItsMembersIsAnError(String format, String first, String second)
            throws IOException {
        byte[] head = gzip(first + "\n" + second + "\n");
        byte[] whole = ByteBuffer.allocate(2 * head.length)
                .put(head)
                .put(gzip(second + "\n"))
                .array();
        int length = head.length + gzip(second + "\n").length;
        String name = "cut." + format + ".gz";
        db.write(name, Arrays.copyOf(whole, length));
        db.execute("CREATE FOREIGN TABLE cut_" + format + " (n int) SERVER files OPTIONS (path '" + name + "')");
        String count = "SELECT count(*) FROM cut_" + format + " WHERE n = 2";
        assertThat(db.rows(count)).containsExactly("2");
        for (int cut : List.of(head.length - 3, head.length + 1, head.length + 5, head.length + 12, length - 1)) {
            db.write(name, Arrays.copyOf(whole, cut));
            assertThat(db.error(count)).as("cut at %d", cut).contains(name);
        }
    }

    @Test
    @EnabledIf(Sources.INSTALLED)
    void aNodeOfARedisClusterIsRefused() {
        db.execute("CREATE SERVER node FOREIGN DATA WRAPPER neki_redis OPTIONS (url '" + Sources.redisClusterNode()
                + "')");
        assertThat(db.error("BEGIN; CREATE FOREIGN TABLE hashes (key text) SERVER node; SELECT * FROM hashes"))
                .startsWith("0A000")
                .contains("Redis Cluster");
        db.execute("ROLLBACK");
    }

    /** There are more ranges than connections, so the last ones start only after the keys have changed. */
    @Test
    void theRangesOfAPostgresTableShareOneSnapshot() {
        Endpoint source = SharedPostgres.freshDatabase(
                "CREATE TABLE moving AS SELECT n AS id, n AS tag FROM generate_series(1, " + ROWS + ") n");
        db.execute(
                "CREATE SERVER source FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url 'jdbc:postgresql://127.0.0.1:%d/%s')"
                        .formatted(source.port(), source.database()),
                "CREATE USER MAPPING FOR PUBLIC SERVER source OPTIONS (user 'postgres', password '" + source.password()
                        + "')",
                "CREATE FOREIGN TABLE moving () SERVER source OPTIONS (split_column 'id', splits '16')",
                "BEGIN; DECLARE scan NO SCROLL CURSOR FOR SELECT id, tag FROM moving");
        List<String> rows = new ArrayList<>(db.rows("FETCH 1 FROM scan"));
        try (WireClient postgres = WireClient.connect(source)) {
            assertThat(
                            Sql.rows(
                                    postgres,
                                    "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                                            + " WHERE relation = 'moving'::regclass AND backend_type = 'client backend'"
                                            + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"))
                    .containsExactly("4");
            postgres.query("UPDATE moving SET id = " + ROWS + " - id WHERE tag % 100 = 0")
                    .orThrow();
        }
        rows.addAll(db.rows("FETCH ALL FROM scan"));
        db.execute("COMMIT");
        assertThat(rows).hasSize(ROWS);
        assertThat(new HashSet<>(rows)
                        .equals(IntStream.rangeClosed(1, ROWS)
                                .mapToObj(n -> n + "|" + n)
                                .collect(Collectors.toSet())))
                .as("every row once, as it was when the scan began")
                .isTrue();

        // One range's failure ends the others.
        db.execute("ALTER FOREIGN TABLE moving ALTER tag TYPE numeric(5)");
        assertThat(db.error("SELECT sum(tag) FROM moving")).startsWith("22003");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "positive; 7; -7; 23514",
                "small; 7; -7; 23514",
                "small; 7; 70; 23514",
                "required; 7; ; 23502",
                "positive[]; {7}; {-7}; 23514",
                "required[]; {7}; {NULL}; 23502",
                "single; {7}; {}; 23514",
                "single; {7}; {-7}; 23514"
            })
    void aValueOutsideItsDomainIsAnError(String type, String good, String bad, String sqlState) {
        db.execute("""
                BEGIN;
                CREATE DOMAIN positive AS int CHECK (VALUE > 0);
                CREATE DOMAIN small AS positive CHECK (VALUE < 10);
                CREATE DOMAIN required AS int NOT NULL;
                CREATE DOMAIN single AS positive[] CHECK (cardinality(VALUE) = 1)""");
        try {
            db.write("domains.csv", "id,value\n1," + good + "\n");
            db.execute("CREATE FOREIGN TABLE domains (id int, value " + type
                    + ") SERVER files OPTIONS (path 'domains.csv')");
            assertThat(db.rows("SELECT * FROM domains")).containsExactly("1|" + good);
            db.write("domains.csv", "id,value\n1," + good + "\n2," + Objects.toString(bad, "") + "\n");
            assertThat(db.error("SELECT * FROM domains")).startsWith(sqlState);
        } finally {
            db.execute("ROLLBACK");
        }
    }

    @Test
    void aDomainsCheckRunsAsTheClient() {
        db.write("callers.csv", "name\ndomain_reader\n");
        db.execute("""
                BEGIN;
                CREATE ROLE domain_reader;
                CREATE SCHEMA hidden;
                CREATE DOMAIN hidden.caller AS text CHECK (VALUE = current_user);
                CREATE FOREIGN TABLE callers (name hidden.caller) SERVER files OPTIONS (path 'callers.csv');
                CREATE VIEW of_superuser AS SELECT * FROM callers;
                GRANT SELECT ON callers, of_superuser TO domain_reader;
                SET LOCAL ROLE domain_reader""");
        try {
            assertThat(db.rows("SELECT * FROM callers")).containsExactly("domain_reader");
            assertThat(db.rows("SELECT * FROM of_superuser")).containsExactly("domain_reader");
            db.execute("RESET ROLE");
            assertThat(db.error("SELECT * FROM callers"))
                    .startsWith("23514")
                    .contains("column \"name\" of foreign table \"callers\"");
        } finally {
            db.execute("ROLLBACK");
        }
    }

    @Test
    void aDomainsCheckThatReadsAShardedTableIsRefused() {
        try (Federated sharded = new Federated(SharedCluster.BY_ID)) {
            sharded.write("ids.csv", "id,ids\n1,{1}\n");
            sharded.execute(
                    "CREATE TABLE known (id int PRIMARY KEY); SELECT __neki.shard_table('known')",
                    "CREATE FUNCTION is_known(int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN EXISTS (SELECT FROM public.known WHERE id >= $1); END'",
                    "CREATE DOMAIN known_id AS int CHECK (is_known(VALUE))",
                    "CREATE FOREIGN TABLE ids (id known_id, ids known_id[]) SERVER files OPTIONS (path 'ids.csv')");
            assertThat(sharded.error("SELECT id FROM ids")).startsWith("0A000").contains("reads sharded table");
            assertThat(sharded.error("SELECT ids FROM ids")).startsWith("0A000").contains("reads sharded table");
        }
    }

    private static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream zipped = new GZIPOutputStream(bytes)) {
            zipped.write(text.getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }
}
