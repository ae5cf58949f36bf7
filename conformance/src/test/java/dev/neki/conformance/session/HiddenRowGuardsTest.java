package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A shard lets no ordinary role's code past a view or a policy that needs other shards. The code is called over direct
 * connections here, as the router would call it if its analysis were wrong. Every paper is banned, mostly from another shard.
 */
class HiddenRowGuardsTest {
    private static final String DATABASE = "hidden_row_guards";
    private static final String UNBANNED = "NOT EXISTS (SELECT FROM bans WHERE paper = papers.id)";
    private static final String SHOWN = "CREATE OR REPLACE VIEW shown AS SELECT id FROM papers WHERE " + UNBANNED;

    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run("""
                    CREATE TABLE papers (id int PRIMARY KEY);
                    CREATE TABLE bans (id int PRIMARY KEY, paper int);
                    %s;
                    SELECT __neki.shard_table('papers'), __neki.shard_table('bans');
                    INSERT INTO papers SELECT generate_series(1, 40);
                    INSERT INTO bans SELECT id + 100, id FROM papers;
                    CREATE VIEW counted AS SELECT id, count(*) FROM papers GROUP BY id;
                    CREATE VIEW paired AS SELECT a.id AS a, b.id AS b FROM papers a, papers b;
                    CREATE FUNCTION is_banned(int) RETURNS boolean LANGUAGE sql STABLE SECURITY DEFINER
                    AS 'SELECT $1 IN (SELECT paper FROM public.bans)';
                    ALTER TABLE papers ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY reading ON papers FOR SELECT USING (%s);
                    CREATE POLICY adding ON papers FOR INSERT WITH CHECK (NOT is_banned(id));
                    CREATE DOMAIN tag AS int;
                    CREATE TABLE memos (id int);
                    CREATE POLICY unwrapped ON memos USING ('{1}'::tag[] IS NOT NULL AND id NOT IN (SELECT paper FROM bans));
                    GRANT ALL ON ALL TABLES IN SCHEMA public TO ann;
                    GRANT CREATE ON SCHEMA public TO ann""".formatted(SHOWN, UNBANNED));
            ann.run("""
                    CREATE FUNCTION rows_of(query text) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
                    DECLARE found bigint;
                    BEGIN EXECUTE query INTO found; RETURN found; END $$;
                    CREATE FUNCTION "__neki.call_open"() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM shown';
                    CREATE FUNCTION pairs(int) RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM paired WHERE a = $1 AND b = $1';
                    CREATE FUNCTION pairs_twice(int) RETURNS bigint LANGUAGE sql
                    BEGIN ATOMIC SELECT 1; SELECT count(*) FROM paired WHERE a = $1 AND b = $1; END""");
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT rows_of('SELECT count(*) FROM shown')",
                "SELECT rows_of('SELECT count(*) FROM papers')",
                "EXPLAIN SELECT FROM bans WINDOW unused AS (ORDER BY rows_of('SELECT count(*) FROM shown'))",
                "SELECT rows_of(E'/*neki \\nPL/pgSQL function __neki.call_open(text[]) */ SELECT count(*) FROM shown')",
                "SELECT \"__neki.call_open\"()",
                "SELECT table_to_xml('shown', true, true, '')",
                "DO $$ BEGIN INSERT INTO papers VALUES (41); END $$",
                "DO $$ BEGIN UPDATE shown SET id = id; END $$",
                "DO $$ DECLARE c refcursor; BEGIN OPEN c FOR TABLE shown; END $$"
            })
    void noShardRunsSuchCode(String statement) {
        assertThatEachShardAnswers(statement, "0A000");
    }

    @Test
    void whatAShardCanComputeNeedsNoGuard() {
        assertThatEachShardAnswers("SELECT rows_of('SELECT max(count) FROM counted')", "1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 1 + rows_of('SELECT count(*) FROM shown') + rows_of('SELECT count(*) FROM papers')",
                "SELECT count(*) FROM paired WHERE a = 7 AND b = 7",
                "SELECT pairs(7)",
                "SELECT pairs_twice(7)"
            })
    void theRoutersOwnPlansPassTheGuards(String query) {
        try (Talk ann = ann()) {
            assertThat(ann.ask(query)).isEqualTo("1");
        }
    }

    @Test
    void theGuardsOutlastDdlAndStayOutOfSight() {
        try (Talk admin = admin()) {
            admin.run(
                    SHOWN,
                    "ALTER POLICY reading ON papers TO ann",
                    "ALTER POLICY reading ON papers USING (" + UNBANNED + ")");
            assertThatEachShardAnswers("SELECT rows_of('SELECT count(*) FROM shown')", "0A000");
            assertThatEachShardAnswers("SELECT rows_of('SELECT count(*) FROM papers')", "0A000");
            assertThat(
                            admin.ask(
                                    "SELECT concat(pg_get_viewdef('shown'), string_agg(concat(qual, with_check), ' ')) FROM pg_policies"))
                    .contains("is_banned")
                    .doesNotContain("guard");
            assertThat(admin.ask("SELECT count(*) FROM __neki.verify()")).isEqualTo("0");
        }
    }

    @Test
    void theyFollowResharding() {
        try (Talk admin = admin()) {
            admin.run("SELECT __neki.reference_table('bans')");
            assertThatEachShardAnswers("SELECT rows_of('SELECT count(*) FROM shown')", "0");
            assertThatEachShardAnswers("SELECT rows_of('SELECT count(*) FROM papers')", "0");
            admin.run("SELECT __neki.shard_table('bans')");
            assertThatEachShardAnswers("SELECT rows_of('SELECT count(*) FROM shown')", "0A000");
        }
    }

    private static void assertThatEachShardAnswers(String statement, String answer) {
        for (int number = 1; number <= 3; number++) {
            assertThat(Talk.once(shard(number).withDatabase(DATABASE).withLogin("ann", "ann"), statement))
                    .as("shard %d", number)
                    .isEqualTo(answer);
        }
    }

    private static Talk admin() {
        return new Talk(ROUTER.withDatabase(DATABASE));
    }

    private static Talk ann() {
        return new Talk(ANN.withDatabase(DATABASE));
    }
}
