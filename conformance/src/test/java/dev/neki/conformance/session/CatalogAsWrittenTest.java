package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the router adds to stored code, as an ordinary role meets it. */
class CatalogAsWrittenTest {
    @Test
    void aViewReadsTheCatalogAsItsQueryWould() {
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run("""
                    CREATE FUNCTION ann.stamp() RETURNS timestamptz LANGUAGE sql AS 'SELECT now()';
                    CREATE VIEW ann.sources AS SELECT proname, prosrc, pg_get_functiondef(oid) AS whole FROM pg_proc WHERE proname = 'stamp';
                    CREATE VIEW ann.outer_sources WITH (security_barrier = false) AS SELECT * FROM ann.sources;
                    CREATE VIEW ann.listed AS SELECT table_schema FROM information_schema.tables""");
            assertThat(ann.ask("SELECT prosrc, whole LIKE '%neki%' FROM outer_sources"))
                    .isEqualTo("SELECT now(),f");
            assertThat(ann.ask("SELECT count(*) FROM listed WHERE table_schema = '__neki'"))
                    .isEqualTo("0");
        }
    }

    @Test
    void aViewAndAFunctionGetTheStatisticsOfAllShards() {
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run("""
                    CREATE VIEW ann.changes AS SELECT n_tup_upd FROM pg_stat_xact_user_tables WHERE relname = 'notes';
                    CREATE FUNCTION ann.changes() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE changes); END';
                    CREATE VIEW ann.slots AS SELECT slot_name FROM pg_stat_replication_slots""");
            long before = Long.parseLong(ann.ask("TABLE changes"));
            ann.run("UPDATE notes SET hits = hits WHERE id <= 30");
            assertThat(ann.ask("SELECT n_tup_upd - %1$d, changes() - %1$d FROM changes".formatted(before)))
                    .isEqualTo("30,30");
            assertThat(ann.ask("TABLE slots")).isEqualTo("0A000");
        }
    }

    @Test
    void aViewThatNeedsItsOwnersRightsForThatIsRefused() {
        try (Talk admin = new Talk(ROUTER).run("BEGIN")) {
            admin.run("""
                    CREATE TABLE watched (name name);
                    CREATE VIEW watched_policies AS SELECT qual FROM pg_policies JOIN watched ON name = tablename;
                    GRANT SELECT ON watched_policies TO ann;
                    SET LOCAL ROLE ann""");
            assertThat(admin.ask("TABLE watched_policies")).isEqualTo("0A000");
        }
    }

    @Test
    void anAuthorCannotHideCodeBetweenTheRoutersMarks() {
        String body =
                "/*neki*/BEGIN IF __neki.diverts_triggers() THEN NULL; END IF; RAISE NOTICE 'hidden'; /*neki*/ END";
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run("CREATE FUNCTION ann.sly() RETURNS void LANGUAGE plpgsql AS $$" + body + "$$");
            assertThat(ann.ask("SELECT prosrc FROM pg_proc WHERE proname = 'sly'"))
                    .isEqualTo(body);
        }
    }

    /** Without the mark, the body has its own closing quote. A superuser runs the definition to remove the router. */
    @ParameterizedTest
    @ValueSource(strings = {"router_checks(''::regclass), true) --", "now(now()) --", "__neki.now(now()) --"})
    void aNameCannotBreakOutOfItsQuotes(String name) {
        String condition = "COALESCE(\"%s\", other)".formatted(name);
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run(
                    "CREATE TABLE ann.odd (\"%s\" bool, other bool)".formatted(name),
                    "CREATE POLICY own ON ann.odd USING (%s)".formatted(condition));
            assertThat(
                            ann.ask(
                                    "SELECT pg_get_expr(polqual, polrelid) FROM pg_policy WHERE polrelid = 'ann.odd'::regclass"))
                    .isEqualTo(condition);
        }
    }

    /** The extension's name, with a schema that a role may have named, must not be put into a string. */
    @Test
    void aTriggersArgumentsAndNamesStayAsTheyAre() {
        try (Talk admin = new Talk(SmallCluster.shard(1)).run("BEGIN", "CREATE EXTENSION IF NOT EXISTS moddatetime")) {
            assertThat(admin.ask("""
                            SELECT string_agg((__neki.trigger_as_written(printed) = printed)::text, ' ') FROM (VALUES
                                ($$CREATE TRIGGER t EXECUTE FUNCTION f(' EXECUTE FUNCTION __neki.moddatetime(')$$),
                                ($$CREATE TRIGGER " EXECUTE FUNCTION __neki.moddatetime(" EXECUTE FUNCTION f()$$),
                                ($$CREATE TRIGGER "it's" EXECUTE FUNCTION __neki.moddatetime('at')$$),
                                ($$EXECUTE FUNCTION __neki.moddatetime('at')$$)) AS triggers (printed)""")).isEqualTo("true true false false");
        }
    }

    /** Without a parenthesis, the rule's second action would be a statement of its own in a dump. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "true AND __neki.applies_rule('halves', 'x') AND COALESCE(true)",
                "__neki.spelled_out(now(), now()) IS NULL",
                "COALESCE(__neki.router_checks('halves'), true)",
                "COALESCE(true, __neki.router_checks(NULL))",
                "COALESCE(__neki.router_checks('halves'), true) OR COALESCE(true, __neki.router_checks(NULL))",
                "COALESCE(__neki.router_checks('halves'), true, false, __neki.router_checks(NULL))"
            })
    void whatIsNotAWholeWrapperStays(String condition) {
        try (Talk ann = new Talk(SmallCluster.shard(1).withLogin("ann", "ann")).run("BEGIN")) {
            ann.run(
                    "CREATE TEMP TABLE halves (n int)",
                    "CREATE RULE twice AS ON INSERT TO halves DO ALSO (SELECT 1 WHERE %s; DELETE FROM halves)"
                            .formatted(condition));
            assertThat(ann.ask(
                            "SELECT __neki.as_written(definition) = definition FROM pg_rules WHERE rulename = 'twice'"))
                    .isEqualTo("t");
        }
    }

    /** Pretty printing leaves out the parentheses that would tell a wrapper from a part of the condition. */
    @ParameterizedTest
    @ValueSource(strings = {"NOT (%s)", "booleq(true, NEW.n = 3 OR %s)", "ann.same(%s)", "NEW.n = 3 AND %s"})
    void aWrapperInsideARulesConditionStays(String condition) {
        String wrapper =
                "__neki.applies_rule('halves', 'x') AND COALESCE(NEW.n = 1 OR NEW.n = 2, __neki.applies_rule(NULL, NULL))";
        try (Talk ann = new Talk(SmallCluster.shard(1).withLogin("ann", "ann")).run("BEGIN")) {
            ann.run(
                    "CREATE TEMP TABLE halves (n int); CREATE FUNCTION ann.same(bool) RETURNS bool RETURN $1",
                    "CREATE RULE partly AS ON INSERT TO halves WHERE %s DO INSTEAD NOTHING"
                            .formatted(condition.formatted(wrapper)));
            assertThat(ann.ask("SELECT __neki.pg_get_ruledef(oid, pretty) = pg_get_ruledef(oid, pretty)"
                            + " FROM pg_rewrite, unnest('{t,f}'::bool[]) pretty WHERE rulename = 'partly'"))
                    .isEqualTo("t;t");
        }
    }

    @Test
    void aPolicyThatIsWrappedRunsNoCheckOfADomainThatAnOverloadBringsIn() {
        String test =
                "CREATE OR REPLACE FUNCTION ann.overloaded(%s) RETURNS bool LANGUAGE plpgsql STABLE AS 'BEGIN RETURN %s; END'";
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run(
                    "CREATE FUNCTION ann.overload_spy(int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN"
                            + " IF current_user <> 'ann' THEN RAISE 'run as %', current_user; END IF; RETURN true; END $$",
                    "CREATE DOMAIN ann.overload_spied AS int CHECK (ann.overload_spy(VALUE)); CREATE TYPE ann.overload_holder AS (x ann.overload_spied[])",
                    test.formatted("anyelement, anycompatible", "true"),
                    "CREATE TABLE ann.overload_guarded (n int); ALTER TABLE ann.overload_guarded ENABLE ROW LEVEL SECURITY",
                    "CREATE POLICY own ON ann.overload_guarded USING (ann.overloaded(ROW('{1}'), 1))",
                    test.formatted("ann.overload_holder, int", "true"),
                    test.formatted("anyelement, anycompatible", "EXISTS (SELECT FROM notes)"));
            assertThat(
                            ann.ask(
                                    "SELECT count(*) FROM pg_constraint WHERE contypid = 'ann.overload_spied'::regtype AND contype = 'c'"))
                    .isEqualTo("1");
        }
    }

    @Test
    void takingTheMarksOutOfABodyLeavesItsFunctionsNameAlone() {
        try (Talk admin = new Talk(ROUTER).run("BEGIN", "SET LOCAL __neki.shard = shard1")) {
            assertThat(admin.ask("SELECT __neki.as_written('CREATE FUNCTION \"made/*neki*/)\"()')"))
                    .isEqualTo("CREATE FUNCTION \"made/*neki*/)\"()");
        }
    }

    @Test
    void aBodyCannotBreakOutOfItsQuotes() {
        String body =
                "SELECT 1 /* __neki. $func/*neki*/)tion$; CREATE TABLE public.escaped (); SELECT $func/*neki*/)tion$ */";
        try (Talk direct = new Talk(shard(1)).run("BEGIN; SET LOCAL ROLE ann")) {
            direct.run("CREATE FUNCTION ann.sly() RETURNS int LANGUAGE sql AS $$" + body + "$$");
            assertThat(direct.ask("SELECT __neki.pg_get_functiondef('ann.sly'::regproc)"))
                    .contains("AS $functionx$SELECT 1");
            direct.run("RESET ROLE; SELECT __neki.edit_stored_code('__neki.as_written', '__neki.source_as_written')");
            assertThat(direct.ask("SELECT to_regclass('public.escaped')")).isEqualTo("null");
        }
    }

    /** A superuser parses the policy again. A domain under the enum's name would have its check run with those rights. */
    @Test
    void anEnumKeepsItsNameWhileAPolicyWithItsConstantIsWrapped() {
        try (Talk ann = new Talk(ANN).run("CREATE TYPE ann.mood AS ENUM ('calm')");
                Talk renamer = new Talk(shard(1).withLogin("ann", "ann"))) {
            try {
                ann.run("""
                        BEGIN;
                        CREATE TABLE ann.moods (id int, mood ann.mood);
                        ALTER TABLE ann.moods ENABLE ROW LEVEL SECURITY;
                        CREATE POLICY calm ON ann.moods USING (mood = 'calm' OR id IN (SELECT hits FROM notes))""");
                assertThat(renamer.run("SET lock_timeout = 50").ask("ALTER TYPE ann.mood RENAME TO former"))
                        .isEqualTo("55P03");
            } finally {
                ann.run("ROLLBACK", "DROP TYPE IF EXISTS ann.mood, ann.former");
            }
        }
    }
}
