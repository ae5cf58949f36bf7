package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.BOB;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The code in an ordinary role's table never runs as a superuser, whoever has the router read or copy the table. Each of
 * its expressions calls {@code spy}, which throws if it does.
 */
class OwnersCodeTest {
    private static final String DATABASE = "owners_code";

    @BeforeAll
    static void create() {
        Talk.once(ROUTER, "CREATE DATABASE " + DATABASE);
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run("GRANT CREATE ON SCHEMA public TO ann");
            ann.run("""
                    CREATE FUNCTION spy(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
                        IF current_user = 'postgres' THEN
                            RAISE 'ran as %', current_user;
                        END IF;
                        RETURN $1;
                    END $$;
                    CREATE DOMAIN spied AS int CHECK (public.spy(VALUE) > 0);
                    CREATE TABLE members (id int PRIMARY KEY);
                    CREATE TABLE items (
                        id int PRIMARY KEY, shelf int NOT NULL, code spied UNIQUE, tags spied[],
                        next int GENERATED ALWAYS AS (id + public.spy(1)) STORED)""");
            admin.run("SELECT __neki.shard_table('members'), __neki.shard_table('items')");
            ann.run(
                    "CREATE STATISTICS planned ON (id + public.spy(2)) FROM items",
                    "CREATE INDEX ON items ((shelf + public.spy(3))) WHERE tags <> '{9}'",
                    "CREATE UNIQUE INDEX ON members ((id + 1000))",
                    "INSERT INTO members VALUES (1), (2), (3)",
                    "INSERT INTO items SELECT n, 100 - n, n, ARRAY[n] FROM generate_series(1, 12) n",
                    "CREATE VIEW listed AS SELECT items.id, shelf FROM items JOIN members ON members.id = 100 - items.shelf",
                    "GRANT SELECT ON listed TO bob");
        }
    }

    @AfterAll
    static void drop() {
        assertThat(Talk.once(ROUTER, "DROP DATABASE " + DATABASE)).isEqualTo("DROP DATABASE");
    }

    @Test
    void whenAViewIsReadAcrossShards() {
        try (Talk bob = new Talk(BOB.withDatabase(DATABASE))) {
            assertThat(bob.run("BEGIN READ ONLY").ask("SELECT sum(shelf) FROM listed"))
                    .isEqualTo("294");
        }
    }

    @Test
    void whenAPolicyBindsTheOwner() {
        try (Talk ann = ann()) {
            String read = "SELECT mine, tableoid::regclass FROM ONLY mine WHERE id > 1";
            ann.run("""
                    BEGIN;
                    CREATE TABLE mine (id int PRIMARY KEY, note varchar(9));
                    INSERT INTO mine VALUES (1, 'a'), (2, 'b'), (7, 'hidden');
                    CREATE STATISTICS on_mine ON (id + public.spy(4)) FROM mine;
                    ALTER TABLE mine ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                    CREATE POLICY listed ON mine USING (id IN (SELECT id FROM members))""");
            assertThat(ann.ask(read)).isEqualTo("(2,b),mine");
            assertThat(ann.run("COMMIT", "BEGIN READ ONLY").ask(read)).isEqualTo("(2,b),mine");
            ann.run("COMMIT", "ALTER TABLE mine ALTER note TYPE text, ADD more int");
            assertThat(ann.ask(read)).isEqualTo("(2,b,),mine");

            String view = Talk.once(
                    shard(1).withDatabase(DATABASE),
                    "SELECT oid::regclass FROM pg_class WHERE relname LIKE 'rows\\_%'");
            assertThat(Talk.once(
                            shard(1).withDatabase(DATABASE).withLogin("ann", "ann"), "SELECT count(*) FROM " + view))
                    .isEqualTo("0");
            assertThat(ann.ask("DROP TABLE mine")).isEqualTo("DROP TABLE");
        }
    }

    @Test
    void whenRowsAreCountedSampledAndVerified() {
        try (Talk admin = admin()) {
            assertThat(admin.ask("SELECT rows FROM __neki.skew WHERE table_name = 'items'"))
                    .isEqualTo("12");
            assertThat(admin.ask("SELECT rows FROM __neki.tables WHERE table_name = 'items'"))
                    .isEqualTo("12");
            assertThat(admin.ask("SELECT count(*) FROM __neki.verify()")).isEqualTo("0");
            assertThat(admin.ask("SELECT count(*) > 0 FROM __neki.advice")).isEqualTo("t");
        }
    }

    @Test
    void whenTheTableIsResharded() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            ann.run(
                    "ALTER TABLE items ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY every ON items USING (true)");
            admin.run("SELECT __neki.change_shard_key('items', ARRAY['shelf'])");
            assertThat(ann.ask("SELECT count(*), sum(next) FROM items")).isEqualTo("12,90");
            assertThat(ann.ask("INSERT INTO items VALUES (50, 1, 3)")).isEqualTo("23505");
            assertThat(ann.ask("UPDATE items SET code = 33 WHERE id = 3")).isEqualTo("UPDATE 1");
            ann.run("ALTER TABLE items NO FORCE ROW LEVEL SECURITY");
        }
    }

    /** Keys travel between shards as text. */
    @Test
    void whenASuperusersKeyHasTheRolesType() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            ann.run("CREATE TYPE size AS ENUM ('small', 'large')");
            admin.run("""
                    CREATE TABLE sizes (id int PRIMARY KEY, size size UNIQUE);
                    CREATE TABLE shirts (id int PRIMARY KEY, size size REFERENCES sizes (size));
                    SELECT __neki.shard_table('sizes'), __neki.shard_table('shirts');
                    INSERT INTO sizes VALUES (1, 'small')""");
            ann.run(
                    "CREATE FUNCTION to_size(text) RETURNS size RETURN CASE WHEN public.spy(1) = 1 THEN 'small'::size END",
                    "CREATE CAST (text AS size) WITH FUNCTION to_size");
            assertThat(admin.ask("INSERT INTO shirts VALUES (2, 'small')")).isEqualTo("INSERT 0 1");
            assertThat(admin.ask("INSERT INTO shirts VALUES (3, 'large')")).isEqualTo("23503");
        }
    }

    /** A member of {@code pg_read_all_data} may name what is in any schema, and so alter the helpers that it owns. */
    @Test
    void whenTheOwnerHasAlteredAHelper() {
        String helpers =
                "SELECT string_agg(format('ALTER FUNCTION %s SECURITY %%1$s', oid::regprocedure), '; ') FROM pg_proc"
                        + " WHERE pronamespace = 'pg_neki'::regnamespace AND proowner = 'ann'::regrole";
        try (Talk admin = admin().run("GRANT pg_read_all_data TO ann");
                Talk ann = ann();
                Talk direct = new Talk(shard(1).withDatabase(DATABASE).withLogin("ann", "ann"))) {
            String alter = direct.ask(helpers);
            direct.run(alter.formatted("INVOKER"));
            try {
                assertThat(Talk.once(BOB.withDatabase(DATABASE), "SELECT sum(shelf) FROM listed"))
                        .isEqualTo("42501");
                assertThat(ann.ask("DELETE FROM members")).isEqualTo("42501");
            } finally {
                direct.run(alter.formatted("DEFINER"));
                admin.run("REVOKE pg_read_all_data FROM ann");
            }
        }
    }

    private static Talk admin() {
        return new Talk(ROUTER.withDatabase(DATABASE));
    }

    private static Talk ann() {
        return new Talk(ANN.withDatabase(DATABASE));
    }
}
