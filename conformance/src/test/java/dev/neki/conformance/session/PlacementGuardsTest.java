package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.embedded.Endpoint;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A shard takes from stored code exactly the rows that the router would send it. The code is called over direct
 * connections here, as the router would call it if its analysis were wrong.
 */
class PlacementGuardsTest {
    private static final String DATABASE = "placement_guards";

    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        try (Talk admin = admin()) {
            admin.run("""
                    GRANT CREATE ON SCHEMA public TO ann;
                    SET ROLE ann;
                    CREATE TYPE size AS ENUM ('small', 'medium', 'large');
                    CREATE DOMAIN positive AS bigint CHECK (VALUE > 0);
                    CREATE FUNCTION add(given text) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
                        INSERT INTO keyed SELECT (given::keyed).*;
                        RETURN true;
                    EXCEPTION WHEN feature_not_supported THEN
                        RETURN false;
                    END $$""");
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            a     | SELECT n * n * n * 7919::bigint AS a FROM generate_series(-20, 20) n UNION ALL SELECT NULL
            a     | SELECT left(repeat(md5(n::text), 70), n) AS a FROM (SELECT generate_series(0, 260) UNION SELECT unnest('{320,1024,1025,1088,2200}'::int[])) s (n)
            a     | SELECT a FROM generate_series(1, 9) n, unnest(ARRAY[n, n * -1.50, n * 1e30, n * 0.00100, 'NaN', 'Infinity', 9223372036854775803.0 + n]) a
            a     | SELECT a FROM generate_series(1, 9) n, unnest(ARRAY[n, n / 7.0, n * 1e30, '-0', 'NaN', '-Infinity']::float8[]) a
            a     | SELECT a FROM generate_series(1, 9) n, unnest(ARRAY[date '1999-12-27' + n, date '5000000-01-01' + n, 'infinity']) a
            a     | SELECT n * interval '1 month -3 days 7 hours' AS a FROM generate_series(-12, 12) n
            a,b,c | SELECT n::positive AS a, md5(n::text)::uuid AS b, (enum_range(NULL::size))[n % 4] AS c FROM generate_series(1, 24) n
            a,b,c | SELECT n::text::char(5) AS a, n % 2 = 0 AS b, int4send(n) AS c FROM generate_series(1, 24) n
            a,b,c | SELECT to_timestamp(n) AS a, to_timestamp(n)::timestamp AS b, to_timestamp(n)::time AS c FROM generate_series(1, 24) n
            """)
    void eachKeyIsTakenByTheShardThatTheRouterChooses(String columns, String rows) {
        try (Talk admin = admin()) {
            admin.run(
                    "BEGIN; SET LOCAL ROLE ann; CREATE TABLE keyed AS " + rows + " LIMIT 0; RESET ROLE",
                    "SELECT __neki.shard_table('keyed', VARIADIC '{" + columns + "}')",
                    "INSERT INTO keyed " + rows + "; COMMIT");
            try {
                assertThatEachShardTakesItsOwn(rows);
            } finally {
                admin.run("DROP TABLE keyed");
            }
        }
    }

    @Test
    void theGuardFollowsDdlAndReshardingAndStaysOutOfSight() {
        String rows = "SELECT n AS a, -n AS b FROM generate_series(1, 30) n";
        try (Talk admin = admin();
                Talk ann = new Talk(ANN.withDatabase(DATABASE))) {
            ann.run("CREATE TABLE keyed (a int, b int)");
            try {
                admin.run("BEGIN; SELECT __neki.shard_table('keyed', 'a'); COMMIT");
                ann.run(
                        "INSERT INTO keyed " + rows,
                        "ALTER TABLE keyed ALTER a TYPE bigint; ALTER TABLE keyed RENAME a TO first",
                        "ALTER TABLE keyed DISABLE TRIGGER ALL; ALTER TABLE keyed ENABLE TRIGGER ALL");
                assertThatEachShardTakesItsOwn(rows);
                assertThat(Talk.once(direct(), "DO 'BEGIN UPDATE keyed SET first = first + 1; END'"))
                        .isEqualTo("0A000");

                admin.run("SELECT __neki.change_shard_key('keyed', ARRAY['b'])");
                assertThatEachShardTakesItsOwn(rows);
                assertThat(ann.ask("UPDATE keyed SET b = b - 100")).isEqualTo("UPDATE 30");
                assertThat(ann.ask("SELECT count(*) FROM information_schema.triggers"))
                        .isEqualTo("0");
                assertThat(admin.ask("SELECT count(*) FROM __neki.verify()")).isEqualTo("0");

                admin.run("SELECT __neki.reference_table('keyed')");
                assertThat(Talk.once(direct(), "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'keyed'::regclass"))
                        .isEqualTo("0");
            } finally {
                ann.run("DROP TABLE keyed");
            }
        }
    }

    private static void assertThatEachShardTakesItsOwn(String rows) {
        String digest = "SELECT count(*), md5(string_agg(k::text, ' ' ORDER BY k::text)) FROM ";
        for (int number = 1; number <= 3; number++) {
            try (Talk direct = new Talk(shard(number).withDatabase(DATABASE).withLogin("ann", "ann"))) {
                String placed = direct.run("BEGIN").ask(digest + "keyed k");
                direct.run("DELETE FROM keyed", "SELECT add(given::text) FROM (" + rows + ") given");
                assertThat(direct.ask(digest + "keyed k")).isEqualTo(placed).doesNotStartWith("0,");
            }
        }
    }

    private static Endpoint direct() {
        return shard(1).withDatabase(DATABASE);
    }

    private static Talk admin() {
        return new Talk(ROUTER.withDatabase(DATABASE));
    }
}
