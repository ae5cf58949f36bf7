package dev.neki.conformance.federation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Who may define and read foreign tables, what is refused, and where credentials do not show. */
@EnabledIf(Sources.INSTALLED)
class ForeignAccessTest {
    private static Federated db;

    @BeforeAll
    static void start() {
        db = new Federated(SharedCluster.BY_ID);
        db.mariaDbServer(
                "maria",
                Sources.mariaDb(
                        "rights", "CREATE TABLE staff (id int, salary int)", "INSERT INTO staff VALUES (1, 50)"));
        db.execute(
                "CREATE ROLE foreign_clerk",
                "CREATE FOREIGN TABLE staff (id integer, salary integer) SERVER maria",
                "CREATE TABLE desks (id integer PRIMARY KEY); SELECT __neki.shard_table('desks')",
                "INSERT INTO desks VALUES (1), (2)");
    }

    @AfterEach
    void resetRole() {
        db.execute("RESET ROLE", "DROP OWNED BY foreign_clerk");
    }

    @AfterAll
    static void stop() {
        db.execute("DROP ROLE foreign_clerk");
        db.close();
    }

    @Test
    void grantsOnTablesAndColumnsHold() {
        db.execute("SET ROLE foreign_clerk");
        for (String sql :
                List.of("SELECT count(*) FROM staff", "SELECT id FROM staff LIMIT 0", "EXPLAIN SELECT id FROM staff")) {
            assertThat(db.error(sql)).startsWith("42501 permission denied for foreign table staff");
        }
        db.execute("RESET ROLE", "GRANT SELECT (id) ON staff TO foreign_clerk", "SET ROLE foreign_clerk");
        assertThat(db.rows("SELECT id FROM staff")).containsExactly("1");
        for (String sql : List.of(
                "SELECT id FROM staff WHERE salary > 0",
                "SELECT id FROM (SELECT * FROM staff) s",
                "SELECT staff FROM staff",
                "EXPLAIN SELECT id FROM staff JOIN desks USING (id)")) {
            assertThat(db.error(sql)).as(sql).startsWith("42501");
        }
    }

    @Test
    void aViewReadsWithItsOwnersRightsAndMapping() {
        db.execute(
                "CREATE VIEW seated WITH (security_barrier) AS SELECT id, salary FROM staff JOIN desks USING (id)",
                "CREATE VIEW plain AS SELECT id FROM staff",
                "CREATE VIEW invoked WITH (security_invoker) AS SELECT id FROM staff",
                "CREATE USER MAPPING FOR foreign_clerk SERVER maria OPTIONS (user 'reader', password 'wrong-pa55')",
                "SET ROLE foreign_clerk");
        assertThat(db.error("SELECT id FROM plain")).startsWith("42501 permission denied for view plain");
        db.execute(
                "RESET ROLE",
                "GRANT SELECT ON plain, invoked TO foreign_clerk; GRANT SELECT (id) ON seated TO foreign_clerk",
                "SET ROLE foreign_clerk");
        assertThat(db.rows("SELECT id FROM seated JOIN plain USING (id)")).containsExactly("1");
        assertThat(db.error("SELECT salary FROM seated")).startsWith("42501");
        assertThat(db.error("SELECT id FROM invoked")).startsWith("42501");
        db.execute("RESET ROLE", "GRANT SELECT ON staff TO foreign_clerk", "SET ROLE foreign_clerk");
        assertThat(db.rows("SELECT id FROM plain")).containsExactly("1");
        assertThat(db.error("SELECT id FROM invoked"))
                .contains("refused the login")
                .doesNotContain("wrong-pa55", "reader");
    }

    @Test
    void onlyOperatorsDefineSources() {
        db.execute("GRANT CREATE ON SCHEMA public TO foreign_clerk", "SET ROLE foreign_clerk");
        assertThat(db.error("CREATE FOREIGN TABLE mine (id integer) SERVER maria"))
                .startsWith("42501");
        assertThat(db.error("IMPORT FOREIGN SCHEMA rights FROM SERVER maria INTO public"))
                .startsWith("42501");
        db.execute("RESET ROLE", "GRANT USAGE ON FOREIGN SERVER maria TO foreign_clerk", "SET ROLE foreign_clerk");
        for (String sql : List.of(
                "CREATE SERVER mine FOREIGN DATA WRAPPER neki_file",
                "DO $$ BEGIN CREATE SERVER mine FOREIGN DATA WRAPPER neki_redis; END $$",
                "ALTER SERVER maria OPTIONS (DROP url)",
                "CREATE USER MAPPING FOR CURRENT_USER SERVER maria OPTIONS (user 'reader')",
                "SELECT __neki.foreign_source('guess', 'maria', 'postgres')")) {
            assertThat(db.error(sql)).startsWith("42501");
        }
    }

    @Test
    void filesLieUnderTheServersDirectory() throws IOException {
        Path outside = Files.writeString(db.files.resolveSibling("outside.csv"), "id\n1\n");
        Files.createSymbolicLink(db.files.resolve("link.csv"), outside);
        for (String path : List.of("../outside.csv", outside.toString(), "link.csv", "l*.csv", "../absent.csv")) {
            assertThat(db.error("CREATE FOREIGN TABLE leak (id text) SERVER files OPTIONS (path '" + path + "')"))
                    .startsWith("42501");
        }
        db.execute("CREATE SERVER above FOREIGN DATA WRAPPER neki_file OPTIONS (directory '..')");
        assertThat(db.error("IMPORT FOREIGN SCHEMA \".\" FROM SERVER above INTO public"))
                .startsWith("42501");
    }

    @Test
    void faultsOfDefinitionAreNamed() {
        assertThat(db.error("CREATE SERVER s FOREIGN DATA WRAPPER neki_nothing"))
                .startsWith("42704");
        assertThat(db.error("CREATE FOREIGN TABLE t (id integer) SERVER maria OPTIONS (tabel 'x')"))
                .contains("\"tabel\" is not an option", "table_name");
        assertThat(db.error("CREATE FOREIGN TABLE t () SERVER maria")).contains("\"rights.t\" does not exist");
        for (String url : List.of("jdbc:duckdb:", "jdbc:postgresql://127.0.0.1:1/db?socketFactory=Any")) {
            assertThat(db.error("CREATE SERVER s FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url '" + url
                            + "'); CREATE FOREIGN TABLE t () SERVER s"))
                    .contains("option \"url\"");
        }
        assertThat(
                        db.error(
                                "CREATE SERVER s FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url 'jdbc:mysql://127.0.0.1:1/'); CREATE FOREIGN TABLE t () SERVER s"))
                .contains("user mapping not found");
    }

    @Test
    void credentialsStayOutOfErrorsLogsAndActivity() throws IOException {
        String secret = "never-shown";
        for (String sql : List.of(
                "CREATE USER MAPPING FOR PUBLIC SERVER maria OPTIONS (password '" + secret + "')",
                "CREATE SERVER s FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url 'jdbc:mysql://127.0.0.1:1/db?password="
                        + secret + "')",
                "CREATE SERVER s FOREIGN DATA WRAPPER neki_redis OPTIONS (url 'redis://:" + secret
                        + "@127.0.0.1:1')")) {
            assertThat(db.error(sql)).doesNotContain(secret);
        }
        db.execute("CREATE USER MAPPING FOR foreign_clerk SERVER maria OPTIONS (password '" + secret + "')");
        assertThat(
                        db.rows(
                                "SELECT query FROM pg_stat_activity UNION ALL SELECT query FROM __neki.statements UNION ALL SELECT query FROM __neki.clients"))
                .noneMatch(row -> row.contains(secret));
        try (Stream<Path> all = Files.walk(db.cluster.files().getParent(), 2)) {
            List<Path> logs =
                    all.filter(file -> file.toString().endsWith(".log")).toList();
            assertThat(logs)
                    .isNotEmpty()
                    .allSatisfy(log -> assertThat(log)
                            .content(StandardCharsets.ISO_8859_1)
                            .doesNotContain(secret, Sources.PASSWORD));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ONE_SHARD", "BY_ID"})
    void whatOnlyAShardCouldDoIsRefused(SharedCluster cluster) {
        try (Federated own = new Federated(cluster)) {
            own.write("f.csv", "id\n1\n");
            own.execute("""
                    CREATE FOREIGN TABLE f (id integer) SERVER files OPTIONS (path 'f.csv');
                    CREATE VIEW v AS SELECT * FROM f;
                    CREATE TABLE parent (id integer) PARTITION BY LIST (id);
                    CREATE TABLE t (id integer);
                    CREATE FUNCTION hides() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM f); EXCEPTION WHEN OTHERS THEN RETURN -1; END';
                    CREATE FUNCTION dynamic() RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE lower(''TABLE F''); END';
                    CREATE FUNCTION checks() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := hides(); RETURN NEW; END';
                    CREATE TRIGGER checks BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION checks()""");
            for (String sql : List.of(
                    "INSERT INTO f VALUES (1)",
                    "UPDATE v SET id = 2",
                    "WITH gone AS (DELETE FROM f RETURNING id) SELECT * FROM gone",
                    "TRUNCATE f",
                    "COPY f FROM STDIN",
                    "SELECT * FROM f FOR UPDATE",
                    "SELECT * FROM v FOR SHARE",
                    "ALTER TABLE parent ATTACH PARTITION f DEFAULT",
                    "CREATE TABLE heir () INHERITS (f)")) {
                assertThat(own.error(sql))
                        .as(sql)
                        .startsWith("0A000")
                        .containsAnyOf("foreign table", "not known beforehand");
            }
            assertThat(own.error("SELECT xmin FROM f")).startsWith("0A000").contains("cannot retrieve a system column");
            assertThat(own.rows("SELECT tableoid::regclass, ctid, id FROM f")).containsExactly("f|(4294967295,0)|1");
            own.execute("SELECT dynamic(), 1", "DO $$ BEGIN PERFORM hides() + 1; END $$");
            for (String sql :
                    List.of("SELECT hides()", "SELECT hides() + 0", "INSERT INTO t VALUES (7) RETURNING id::bigint")) {
                assertThat(own.rows(sql)).as(sql).isEqualTo(own.rows("SELECT count(*) FROM f"));
            }
            own.execute(
                    "ANALYZE",
                    "VACUUM",
                    "ANALYZE f, t",
                    "ALTER FOREIGN TABLE f RENAME TO g",
                    "DROP SERVER files CASCADE");
        }
    }
}
