package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * No guard on a shard stops a SECURITY DEFINER function, a trigger or an inlined SQL function, so the router's analysis must find them
 * wherever SQL allows a call. Every paper is banned, mostly from another shard. Each probe fails if it sees one that is not.
 */
@Tag("long")
class PlacesForACallTest {
    private static final String DATABASE = "places_for_a_call";

    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        try (Talk admin = new Talk(ROUTER.withDatabase(DATABASE));
                Talk ann = new Talk(ANN.withDatabase(DATABASE))) {
            admin.run("""
                    CREATE TABLE papers (id int PRIMARY KEY);
                    CREATE TABLE bans (id int PRIMARY KEY, paper int);
                    CREATE TABLE boxes (id int PRIMARY KEY, n int);
                    CREATE TABLE watched (id uuid PRIMARY KEY);
                    SELECT __neki.shard_table(name) FROM unnest('{papers,bans,boxes,watched}'::regclass[]) name;
                    INSERT INTO papers SELECT generate_series(1, 40);
                    INSERT INTO bans SELECT id + 100, id FROM papers;
                    INSERT INTO boxes SELECT n, n FROM generate_series(1, 4) n;
                    CREATE VIEW shown AS SELECT id FROM papers WHERE NOT EXISTS (SELECT FROM bans WHERE paper = papers.id);
                    CREATE FUNCTION by_definer(int) RETURNS int LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = ''
                    AS $$ BEGIN IF EXISTS (TABLE public.shown) THEN RAISE 'a banned paper is shown'; END IF; RETURN $1; END $$;
                    CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = ''
                    AS 'BEGIN PERFORM public.by_definer(1); RETURN NEW; END';
                    CREATE TRIGGER watch BEFORE INSERT ON watched FOR EACH ROW EXECUTE FUNCTION watch();
                    GRANT ALL ON shown, boxes, watched TO ann;
                    CREATE SCHEMA own AUTHORIZATION ann""");
            ann.run("""
                    CREATE FUNCTION own.inlined() RETURNS SETOF int LANGUAGE sql STABLE AS 'TABLE public.shown';
                    CREATE FUNCTION own.by_inlining(int) RETURNS int LANGUAGE sql STABLE
                    AS $$ SELECT coalesce((SELECT ('shown ' || min(id))::int FROM own.inlined() id), $1) $$;
                    CREATE FUNCTION own.by_trigger(int) RETURNS int LANGUAGE plpgsql
                    AS 'BEGIN INSERT INTO public.watched VALUES (gen_random_uuid()); RETURN $1; END';
                    CREATE TABLE own.m (id int PRIMARY KEY, n int);
                    INSERT INTO own.m VALUES (1, 1)""");
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    static Stream<String> statements() throws IOException {
        try (InputStream places = PlacesForACallTest.class.getResourceAsStream("/session/places-for-a-call.txt")) {
            return new String(places.readAllBytes(), UTF_8)
                    .lines()
                    .flatMap(place -> Stream.of("public.by_definer", "own.by_inlining", "own.by_trigger")
                            .map(probe -> place.replace("probe", probe)));
        }
    }

    /** The probes fail with these two codes. */
    @ParameterizedTest
    @MethodSource("statements")
    void noProbeSeesOnlyItsShardsBans(String statement) {
        try (Talk ann = new Talk(ANN.withDatabase(DATABASE)).run("BEGIN")) {
            assertThat(ann.ask(statement)).isNotIn("P0001", "22P02");
        }
    }
}
