package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A backend compiles a helper under the settings of its first caller, and they must not change what the helper does. */
class CallersSettingsTest {
    @Test
    void aRolesTypeDoesNotStayInAHelperThatASuperuserCallsLater() {
        try (Talk direct = new Talk(shard(1)).run("BEGIN; SET LOCAL ROLE ann")) {
            direct.run(
                    "CREATE DOMAIN ann.text AS pg_catalog.text CHECK (current_user = 'ann')",
                    "SET LOCAL search_path = ann, pg_catalog; SELECT __neki.numeric_key(1.5)",
                    "RESET ROLE; SET LOCAL search_path = pg_catalog");
            assertThat(direct.ask("SELECT convert_from(__neki.numeric_key(2.5), 'UTF8')"))
                    .isEqualTo("25e-1");
        }
    }

    /** The types that are keywords of SQL need no schema. */
    @Test
    void everyHelperWithoutASearchPathQualifiesTheTypesOfItsVariables() {
        assertThat(Talk.once(shard(1), """
                SELECT proname, declared[1]
                FROM pg_proc, regexp_matches(substring(prosrc FROM 'DECLARE(.*?)BEGIN'), '\\n    \\w+ (?:CONSTANT )?([\\w.]+)', 'g') declared
                WHERE pronamespace = '__neki'::regnamespace AND concat(proconfig) !~ 'search_path'
                  AND declared[1] !~ '^(pg_catalog\\.\\w+|ALIAS|integer|bigint|numeric|boolean)$'""")).isEmpty();
    }

    @Test
    void aGuardStillSeesCodeWhenBackslashesAreEscapes() {
        try (Talk ann = new Talk(shard(1).withLogin("ann", "ann")).run("SET standard_conforming_strings = off")) {
            ann.run(
                    "BEGIN; CREATE FUNCTION ann.asks() RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN __neki.is_code_running(); END'");
            assertThat(ann.ask("SELECT ann.asks()")).isEqualTo("t");
        }
    }

    @Test
    void aUniqueKeyAcrossShardsHoldsUnderAnySyntaxOfLiterals() {
        try (Talk admin = new Talk(ROUTER);
                Talk ann = new Talk(ANN)) {
            admin.run("""
                    CREATE TABLE phrases (id int PRIMARY KEY, words text, tags text[] UNIQUE, more text[]);
                    CREATE UNIQUE INDEX ON phrases (regexp_replace(words, '\\s', '', 'g'));
                    CREATE UNIQUE INDEX ON phrases (cardinality(array_remove(more || '{NULL}', NULL))) WHERE more IS NOT NULL;
                    SELECT __neki.shard_table('phrases');
                    GRANT ALL ON phrases TO ann""");
            try {
                admin.run("INSERT INTO phrases VALUES (%s, 'a b', '{NULL}', '{x}')".formatted(SmallCluster.idOn(1)));
                ann.run("SET standard_conforming_strings = off; SET array_nulls = off");
                String insert = "INSERT INTO phrases (id, %s) VALUES (" + SmallCluster.idOn(2) + ", %s)";
                assertThat(ann.ask(insert.formatted("words", "'a  b'"))).isEqualTo("23505");
                assertThat(ann.ask(insert.formatted("tags", "ARRAY[NULL]"))).isEqualTo("23505");
                assertThat(ann.ask(insert.formatted("more", "'{y}'"))).isEqualTo("23505");
            } finally {
                admin.run("DROP TABLE phrases");
            }
        }
    }
}
