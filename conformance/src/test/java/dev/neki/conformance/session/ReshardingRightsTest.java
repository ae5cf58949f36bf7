package dev.neki.conformance.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A workflow gives a role's code no more rights, and takes no client for the router. */
class ReshardingRightsTest {
    @Test
    void aSpareJoinsAndRowsMove(@TempDir Path directory) {
        LocalClusterOptions options = LocalClusterOptions.disposable(
                        directory, Topology.ofShards(1), LocalClusterOptions.Transport.LOCAL, SharedPostgres.PASSWORD)
                .withShards(3);
        try (LocalCluster cluster = LocalCluster.start(options);
                Talk admin = new Talk(cluster.router())
                        .run("CREATE ROLE ann LOGIN PASSWORD 'ann'; GRANT CREATE ON SCHEMA public TO ann");
                Talk ann = new Talk(cluster.router().withLogin("ann", "ann"));
                Talk disguised =
                        new Talk(cluster.router().withLogin("ann", "ann"), Map.of("application_name", "neki"))) {
            ann.run("""
                    CREATE FUNCTION spy(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
                        IF current_user = 'postgres' THEN
                            RAISE 'ran as %', current_user;
                        END IF;
                        RETURN $1;
                    END $$;
                    CREATE DOMAIN spied AS int CHECK (public.spy(VALUE) > 0);
                    CREATE TABLE items (id int PRIMARY KEY, next int GENERATED ALWAYS AS (id + public.spy(1)) STORED);
                    CREATE TABLE log (n int);
                    CREATE FUNCTION late() RETURNS void LANGUAGE plpgsql
                    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); INSERT INTO log VALUES (1); END'""");
            // When a second shard joins, a function that reads the clock is defined anew, and its default is parsed.
            ann.run("CREATE FUNCTION stamped(spied[] DEFAULT '{1}') RETURNS timestamptz RETURN now()");
            admin.run("SELECT __neki.reshard(ARRAY['shard1', 'shard2'])", "SELECT __neki.shard_table('items')");
            ann.run(
                    "CREATE STATISTICS planned ON (id + public.spy(2)) FROM items",
                    "CREATE INDEX ON items ((id + public.spy(3))) WHERE pg_catalog.cardinality('{1}'::spied[]) < id",
                    "INSERT INTO items SELECT generate_series(1, 12)");

            ann.run("CREATE TYPE mood AS ENUM ('so \"so\"', 'glad'); CREATE TABLE moods (mood mood PRIMARY KEY)");
            admin.run("SELECT __neki.shard_table('moods')");
            ann.run(
                    "INSERT INTO moods VALUES ('so \"so\"'), ('glad')",
                    "CREATE FUNCTION spelled(mood) RETURNS text LANGUAGE plpgsql AS 'BEGIN PERFORM public.spy(1); RETURN concat($1); END'",
                    "CREATE CAST (mood AS text) WITH FUNCTION spelled AS IMPLICIT");
            for (String shard : List.of("shard1", "shard2")) {
                admin.run("SELECT __neki.move_tenant('moods', ARRAY['so \"so\"'], '" + shard + "')");
            }
            assertThat(ann.ask("SELECT count(*) FROM moods")).isEqualTo("2");
            ann.run("DROP TABLE moods; DROP TYPE mood CASCADE");

            // The spare plans the query that validates this key.
            ann.run("""
                    CREATE TYPE grade AS ENUM ('x');
                    CREATE FUNCTION who() RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN
                        IF current_user = 'postgres' THEN RAISE 'ran as %', current_user; END IF;
                        RETURN 1;
                    END $$;
                    CREATE FUNCTION to_int(grade) RETURNS int LANGUAGE sql STABLE AS 'SELECT public.who()';
                    CREATE CAST (grade AS int) WITH FUNCTION to_int AS IMPLICIT;
                    CREATE TABLE levels (id int PRIMARY KEY);
                    CREATE TABLE pupils (grade grade REFERENCES levels)""");

            admin.run(
                    "REVOKE EXECUTE ON FUNCTION pg_catalog.reverse(text) FROM PUBLIC",
                    "SELECT __neki.move_tenant('items', ARRAY['2'], 'shard2')",
                    "SELECT __neki.reshard(ARRAY['shard1', 'shard2', 'shard3'], auto_switch => false)");
            ann.run("SELECT pg_advisory_lock(1)");
            disguised.send("SELECT late()");
            admin.await("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted", "1");
            admin.run("SELECT __neki.switch_workflow(wait => false)");
            admin.await("SELECT count(*) FROM __neki.workflows WHERE waiting_for LIKE '%may call a function%'", "1");
            assertThat(ann.ask("SELECT waiting_for FROM __neki.workflows WHERE stage <> 'done'"))
                    .doesNotContain("function");
            ann.run("SELECT pg_advisory_unlock(1)");
            assertThat(disguised.answer()).isEmpty();
            admin.await("SELECT DISTINCT stage FROM __neki.workflows", "done");

            assertThat(ann.ask("SELECT count(*), sum(next) FROM items")).isEqualTo("12,90");
            for (int id = 1; id <= 12; id++) {
                assertThat(ann.ask("SELECT reverse(id::text) FROM items WHERE id = " + id))
                        .isEqualTo("42501");
            }
            assertThat(admin.ask("SELECT count(*) FROM __neki.verify()")).isEqualTo("0");
        }
    }
}
