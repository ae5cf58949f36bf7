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

/** No setting that a client can make changes what a helper does, even as the first to call it on a backend. */
class CallersSettingsTest {
    @BeforeAll
    static void create() {
        try (Talk admin = new Talk(ROUTER)) {
            admin.run("""
                    CREATE TABLE accents (id int PRIMARY KEY, letter text UNIQUE);
                    CREATE TABLE letters (letter text PRIMARY KEY);
                    SELECT __neki.shard_table('accents'), __neki.shard_table('letters');
                    INSERT INTO accents VALUES (0, 'é');
                    GRANT ALL ON accents, letters TO ann""");
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP TABLE accents, letters")).isEqualTo("DROP TABLE");
    }

    /** A shard reads and sends text in that encoding, and the router hashes it as UTF-8. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT set_config('client_encoding', 'LATIN1', true), letter FROM accents",
                "SELECT set_config(lower('CLIENT_ENCODING'), 'LATIN1', true) FROM accents WHERE id = 0",
                "INSERT INTO accents VALUES (1, 'é' || left(set_config(lower('CLIENT_ENCODING'), 'LATIN1', true), 0))",
                "INSERT INTO accents VALUES (1, 'é' || (SELECT left(was, 0) FROM to_latin))",
                "INSERT INTO letters SELECT chr(223 + n + to_latin()) FROM generate_series(1, 9) n",
                "WITH first AS (INSERT INTO in_latin DEFAULT VALUES RETURNING 1) INSERT INTO letters SELECT chr(223 + n) FROM generate_series(1, 20) n, first"
            })
    void noShardWorksInAnotherEncoding(String statement) {
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run("""
                    CREATE VIEW ann.to_latin AS SELECT set_config(lower('CLIENT_ENCODING'), 'LATIN1', true) AS was;
                    CREATE TABLE ann.in_latin (was text DEFAULT set_config(lower('CLIENT_ENCODING'), 'LATIN1', true));
                    CREATE FUNCTION ann.to_latin() RETURNS int LANGUAGE plpgsql AS 'BEGIN SET LOCAL client_encoding = LATIN1; RETURN 0; END'""");
            assertThat(ann.ask(statement)).isEqualTo("0A000");
        }
    }

    @Test
    void aFunctionsOwnEncodingDoesNotChangeTheHashOfAKey() {
        try (Talk ann = new Talk(ANN).run("BEGIN")) {
            ann.run("""
                    CREATE FUNCTION ann.add_in_latin(int) RETURNS void LANGUAGE plpgsql SET client_encoding = LATIN1
                    AS 'BEGIN INSERT INTO public.accents VALUES ($1, chr(252)); END';
                    SELECT add_in_latin(%s)""".formatted(SmallCluster.idOn(1)));
            assertThat(ann.ask("INSERT INTO accents VALUES (%s, 'ü')".formatted(SmallCluster.idOn(2))))
                    .isEqualTo("23505");
        }
    }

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
