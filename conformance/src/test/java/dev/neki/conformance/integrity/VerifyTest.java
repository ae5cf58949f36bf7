package dev.neki.conformance.integrity;

import static dev.neki.conformance.fixture.Sql.state;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** {@code __neki.verify()} finds each kind of damage that is done to a shard behind the router's back. */
class VerifyTest {
    private static final String SCHEMA = """
            CREATE TYPE mood AS ENUM ('calm');
            CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1';
            CREATE TABLE a (id int PRIMARY KEY, k text UNIQUE, n int);
            CREATE TABLE b (id int, a int REFERENCES a);
            CREATE TABLE c (id int);
            CREATE TABLE copied (id int, n float8);
            CREATE TABLE home (id serial);
            CREATE VIEW everything AS TABLE a;
            INSERT INTO a VALUES (2, 'two'), (6, 'six'), (32, 'many'), (1, 'one');
            INSERT INTO b VALUES (1, 6);
            INSERT INTO copied VALUES (1, 0.3), (2, 2)""";

    private static final String EACH_INDEX = """
            DO $$ DECLARE entries text; BEGIN
                FOR entries IN SELECT id FROM __neki.key_helpers WHERE id LIKE 'u%%' LOOP EXECUTE format('%s', '__neki.' || entries); END LOOP;
            END $$""";

    private final KeyDatabase database = KeyDatabase.on(SharedCluster.BY_ID, SCHEMA);

    @Test
    void findsRowsOnTheWrongShardAndCopiesThatDiffer() {
        assertThat(database.problems()).isEmpty();
        SharedPostgres.execute(
                database.shard(2),
                "INSERT INTO c VALUES (1), (2), (6)",
                "INSERT INTO home VALUES (1)",
                "DELETE FROM copied WHERE id = 2");
        SharedPostgres.execute(database.shard(1), "UPDATE copied SET n = 0.1::float8 + 0.2 WHERE id = 1");

        assertThat(database.rows("SET extra_float_digits = 0; SELECT * FROM __neki.verify()"))
                .containsExactlyInAnyOrder(
                        "misplaced rows public.c shard2 2 rows belong on another shard",
                        "misplaced rows public.home shard2 1 row belongs on another shard",
                        "differing copy public.copied shard1 its 2 rows are not the 2 of shard3",
                        "differing copy public.copied shard2 its 1 rows are not the 2 of shard3");
    }

    @Test
    void findsBrokenIndexesWhichReindexMends() {
        List<Runnable> damages = List.of(
                () -> SharedPostgres.execute(database.shard(1), "UPDATE a SET k = 'changed'"),
                () -> SharedPostgres.execute(database.shard(3), "DELETE FROM a"),
                () -> onEveryShard(EACH_INDEX.formatted("DELETE FROM %s")),
                () -> onEveryShard(EACH_INDEX.formatted("UPDATE %s SET owner = 0")),
                () -> SharedPostgres.execute(database.shard(2), EACH_INDEX.formatted("DROP TABLE %s")));
        for (Runnable damage : damages) {
            damage.run();
            assertThat(database.problems())
                    .singleElement()
                    .asString()
                    .startsWith("broken global index public.a")
                    .contains("a_k_key");
            database.rows("REINDEX TABLE a");
            assertThat(database.problems()).isEmpty();
        }
        assertThat(database.rows("SELECT id FROM a WHERE k = 'changed'")).containsExactly("2");
    }

    @Test
    void findsADuplicateAndAnOrphan() {
        SharedPostgres.execute(database.shard(1), "UPDATE a SET k = 'one'");
        SharedPostgres.execute(database.shard(2), "DELETE FROM a");

        assertThat(database.rows("SELECT problem, relation, shard FROM __neki.verify()"))
                .containsExactlyInAnyOrder("broken global index public.a null", "broken foreign key public.b shard4");
        try (WireClient client = WireClient.connect(database.router())) {
            assertThat(state(client, "REINDEX INDEX a_k_key")).isEqualTo("23505");
        }
    }

    @Test
    void findsExpressionsThatDifferOnlyInTheirGrouping() {
        SharedPostgres.execute(database.router(), "ALTER TABLE a ADD CONSTRAINT grouped CHECK ((n + 1) * 2 <> -7)");
        SharedPostgres.execute(
                database.shard(3),
                "ALTER TABLE a DROP CONSTRAINT grouped, ADD CONSTRAINT grouped CHECK (n + 1 * 2 <> -7)");

        assertThat(database.problems())
                .singleElement()
                .asString()
                .startsWith("schema drift public.a shard3 constraint grouped");
    }

    @Test
    void findsSchemaDrift() {
        SharedPostgres.execute(
                database.shard(3),
                "ALTER TABLE b ALTER id TYPE bigint",
                "DROP TABLE c",
                "CREATE INDEX extra ON a (n)",
                "ALTER TYPE mood ADD VALUE 'cross'",
                "CREATE OR REPLACE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 2'",
                "GRANT SELECT ON everything TO PUBLIC");

        assertThat(database.problems()).allMatch(problem -> problem.matches("schema drift \\S+ shard3 .*"));
        assertThat(database.rows("SELECT relation, substring(detail, '^(.*?) is ') FROM __neki.verify()"))
                .containsExactlyInAnyOrder(
                        "public.b column id",
                        "public.c relation",
                        "public.a index public.extra",
                        "null type public.mood",
                        "null function public.one()",
                        "public.everything relation");
    }

    @Test
    void aKeyThatWasMadeWithoutTheRouterStopsWritesUntilItIsBuilt() {
        onEveryShard("ALTER TABLE a ADD UNIQUE (n)");
        // A change of roles makes the router read the catalogs of all other databases again. DDL here would build the
        // key.
        SharedPostgres.execute(database.router().withDatabase("postgres"), "CREATE ROLE passing", "DROP ROLE passing");
        try (WireClient client = WireClient.connect(database.router())) {
            assertThat(database.problems())
                    .hasSize(4)
                    .allMatch(problem -> problem.endsWith("\"a_n_key\" is not kept on this shard"));
            assertThat(state(client, "UPDATE a SET n = 1")).isEqualTo("55000");
            assertThat(state(client, "REINDEX DATABASE")).isEqualTo("ok");
            assertThat(state(client, "UPDATE a SET n = 1")).isEqualTo("23505");
        }
    }

    @Test
    void isForOperators() {
        try (WireClient client = WireClient.connect(database.router())) {
            assertThat(state(client, "SET ROLE pg_monitor")).isEqualTo("ok");
            assertThat(state(client, "SELECT * FROM __neki.verify()")).isEqualTo("42501");
        }
    }

    private void onEveryShard(String sql) {
        IntStream.rangeClosed(1, 4).forEach(shard -> SharedPostgres.execute(database.shard(shard), sql));
    }
}
