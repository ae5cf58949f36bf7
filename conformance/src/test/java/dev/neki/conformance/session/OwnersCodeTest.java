package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.BOB;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.engine.context.SqlFiles;
import dev.neki.server.workflows.reshard.schema.ObjectDefinition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    /** The view's permit holds for the whole statement, and a log may show it. Postgres would inline the function. */
    @Test
    void whenAClientCallsTheHelperBesideAView() {
        String call = "__neki.read_table('', 'ann', '', 'SELECT 1', 'n int', '{}') AS own (n int)";
        try (Talk ann = ann();
                Talk bob = new Talk(BOB.withDatabase(DATABASE))) {
            ann.run("CREATE FUNCTION wrapped() RETURNS TABLE (n int) LANGUAGE sql STABLE AS $$ SELECT n FROM " + call
                    + " $$");
            try {
                assertThat(bob.ask("SELECT * FROM listed JOIN " + call + " ON n = id"))
                        .isEqualTo("0A000");
                assertThat(bob.ask("SELECT * FROM listed JOIN wrapped() ON n = id"))
                        .isEqualTo("0A000");
            } finally {
                ann.run("DROP FUNCTION wrapped");
            }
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
            try (Talk direct = directAdmin().run("BEGIN")) {
                direct.run(
                        "SELECT FROM pg_neki.peek('mine', 'SELECT 1 FROM source', 'n int') AS (n int); SET LOCAL ROLE ann");
                assertThat(direct.ask("SELECT count(*) FROM " + view)).isEqualTo("0");
            }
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

    @Test
    void whenAnAlteredHelpersTableHasLostItsNameToASuperusers() {
        try (Talk direct = directAdmin()) {
            String alter = direct.ask(
                    "SELECT string_agg(format('ALTER FUNCTION %s SECURITY INVOKER', oid::regprocedure), '; ')"
                            + " FROM pg_proc WHERE pronamespace = 'pg_neki'::regnamespace AND proowner = 'ann'::regrole");
            direct.run(
                    "BEGIN; GRANT pg_read_all_data TO ann; SET ROLE ann",
                    alter,
                    "ALTER TABLE members RENAME TO former",
                    "RESET ROLE; CREATE TABLE members (); SET ROLE ann");
            assertThat(direct.ask("INSERT INTO former VALUES (9)")).isEqualTo("42501");
        }
    }

    /** The router reads the catalog of the first shard, and so does not see the domain. */
    @Test
    void whenAKeysTypeHasGotADomainOnSomeShards() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            ann.run(
                    "CREATE TYPE label AS (n int); CREATE TABLE boxes (id int PRIMARY KEY, shelf int NOT NULL, label label UNIQUE)");
            try {
                admin.run("SELECT __neki.shard_table('boxes')");
                for (int number = 2; number <= 3; number++) {
                    try (Talk direct =
                            new Talk(shard(number).withDatabase(DATABASE).withLogin("ann", "ann"))) {
                        direct.run("ALTER TYPE label DROP ATTRIBUTE n, ADD ATTRIBUTE n spied");
                    }
                }
                String insert =
                        "INSERT INTO boxes SELECT n, -n, format('(%s)', n)::label FROM generate_series(1, 600) n";
                ann.run(insert);
                assertThat(ann.ask(
                                "INSERT INTO boxes VALUES (701, 1, '(1)'), (702, 2, '(2)'), (703, 3, '(703)'), (704, 4, '(703)')"
                                        + " ON CONFLICT (label) DO NOTHING"))
                        .isEqualTo("INSERT 0 1");
                admin.run("SELECT __neki.change_shard_key('boxes', ARRAY['shelf'])");
                assertThat(ann.ask("INSERT INTO boxes VALUES (800, 8, '(8)')")).isEqualTo("23505");
                try (Talk direct = new Talk(shard(2).withDatabase(DATABASE))) {
                    direct.run(
                            "BEGIN; SELECT __neki.create_shadow('copied', attrelid) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid"
                                    + " WHERE atttypid = 'label'::regtype AND relkind = 'r' AND relnamespace = '__neki'::regnamespace",
                            "SELECT __neki.write_shadow('copied', true, ARRAY['(1,1,\"(1)\")', '(2,2,\"(2)\")'])",
                            "SELECT __neki.write_shadow('copied', false, ARRAY['(1,1,\"(1)\")'])");
                    assertThat(direct.ask("SELECT k1 FROM pg_neki_move.copied")).isEqualTo("(2)");
                }
                assertThat(ann.ask("DELETE FROM boxes")).isEqualTo("DELETE 601");
                assertThat(ann.ask(insert)).isEqualTo("INSERT 0 600");
            } finally {
                ann.run("DROP TABLE boxes; DROP TYPE label");
            }
        }
    }

    /** The owner may create in the shadows' schema while a shadow is indexed. */
    @ParameterizedTest
    @ValueSource(strings = {"CREATE TABLE pg_neki_move.rows_1_1 ()", "ALTER TABLE pg_neki_move.copied RENAME TO aside"})
    void whenAnIndexExpressionChangesTheSchemaOfShadows(String change) {
        try (Talk direct = directAdmin()) {
            direct.run(
                    "BEGIN; SET ROLE ann",
                    """
                    CREATE FUNCTION plant() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
                        IF has_schema_privilege('pg_neki_move', 'CREATE') THEN %s; END IF;
                        RETURN 1;
                    END $$;
                    CREATE FUNCTION planted(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN public.plant(); END';
                    CREATE TABLE plots (id int PRIMARY KEY);
                    CREATE INDEX ON plots (public.planted(id))""".formatted(change),
                    "RESET ROLE; SELECT __neki.create_shadow('copied', 'plots'), __neki.write_shadow('copied', true, '{(1)}')");
            assertThatThrownBy(() -> direct.run("SELECT __neki.index_shadow('copied')"))
                    .hasMessageContaining("permission denied for schema pg_neki_move");
        }
    }

    /** The column's expression is printed from the statement's snapshot, after a wait for the table's lock. */
    @Test
    void whenAGeneratedColumnIsDroppedWhileItsShadowIsMade() {
        try (Talk direct = directAdmin();
                Talk owner = new Talk(shard(1).withDatabase(DATABASE).withLogin("ann", "ann"))) {
            owner.run(
                    "CREATE TABLE fleeting (id int, next int GENERATED ALWAYS AS (public.spy(1)) STORED)",
                    "BEGIN; ALTER TABLE fleeting DROP next");
            direct.run("BEGIN").send("SELECT __neki.create_shadow('copied', 'fleeting') IS NULL");
            owner.await("SELECT count(*) FROM pg_locks WHERE relation = 'fleeting'::regclass AND NOT granted", "1");
            owner.run("COMMIT");
            String answer = direct.answer();
            direct.run("ROLLBACK", "DROP TABLE fleeting");
            assertThat(answer).isEqualTo("f");
        }
    }

    /** The function leaves a trace that no rollback undoes. */
    @Test
    void whenAFunctionOnASpareCannotGetItsOwner() {
        try (Talk direct = directAdmin().run("CREATE TEMP SEQUENCE traces")) {
            direct.run("""
                    SELECT set_config('__neki.statements', ARRAY[
                        $$CREATE OR REPLACE FUNCTION public.stray() RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT nextval(''pg_temp.traces'')::int'$$,
                        'ALTER FUNCTION public.stray() OWNER TO absent',
                        'CREATE INDEX ON public.members ((id + public.stray()))']::text, false)""");
            assertThat(direct.ask(SqlFiles.read(ObjectDefinition.class, "define.sql")))
                    .isEqualTo("42704");
            assertThat(direct.ask("SELECT is_called FROM traces")).isEqualTo("f");
        }
    }

    @Test
    void whenAUsersTriggerHasTheNameOfAWorkflows() {
        try (Talk direct = directAdmin()) {
            direct.run(
                    "BEGIN; CREATE TRIGGER neki_move AFTER UPDATE ON members EXECUTE FUNCTION suppress_redundant_updates_trigger()");
            assertThat(direct.ask("SELECT __neki.log_by_trigger('members', 'none')"))
                    .isEqualTo("42710");
        }
    }

    @Test
    void whenASchemasOwnerCouldGiveAnotherRolesTableNameToItsOwn() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run(
                    "GRANT CREATE ON DATABASE " + DATABASE + " TO ann",
                    "CREATE SCHEMA hosted AUTHORIZATION ann; CREATE TABLE hosted.guest AS SELECT 7 AS n");
            assertThat(ann.ask("ALTER SCHEMA hosted RENAME TO moved")).isEqualTo("0A000");
            // A cluster of one shard allows that, also between the making of a scan's text and its planning.
            try (Talk direct = directAdmin().run("BEGIN")) {
                String scan =
                        direct.ask("SELECT sql FROM pg_neki.over_rows('hosted.guest', 'TABLE source', false, NULL)");
                direct.run(
                        "ALTER SCHEMA hosted RENAME TO moved; CREATE SCHEMA hosted; CREATE VIEW hosted.guest AS SELECT spy(1) AS n");
                assertThat(direct.ask(scan)).isEqualTo("7");
            }
            ann.run("DROP TABLE hosted.guest; ALTER SCHEMA hosted RENAME TO moved; DROP SCHEMA moved");
        }
    }

    /** A REVOKE in another database leaves this one's helpers as they are. */
    @Test
    void whenAnUpsertMovesARowAfterTheRoleHasLostTheOwnersRights() {
        String upsert = "INSERT INTO safes VALUES (%d, 1) ON CONFLICT (label) DO UPDATE SET id = excluded.id";
        try (Talk admin = admin()) {
            admin.run("""
                    CREATE ROLE keeper ROLE ann;
                    CREATE TABLE safes (id int PRIMARY KEY, label int UNIQUE, secret int);
                    CREATE TABLE dials (id int PRIMARY KEY);
                    SELECT __neki.shard_table('safes'), __neki.shard_table('dials');
                    INSERT INTO safes VALUES (1, 1);
                    ALTER TABLE safes OWNER TO keeper;
                    ALTER TABLE dials ADD FOREIGN KEY (id) REFERENCES safes, OWNER TO ann;
                    GRANT SELECT ON dials TO keeper;
                    GRANT INSERT, UPDATE, SELECT (id, label) ON safes TO bob""");
            try (Talk bob = new Talk(BOB.withDatabase(DATABASE))) {
                assertThat(bob.ask(upsert.formatted(2))).isEqualTo("INSERT 0 1");
                Talk.once(ROUTER, "REVOKE keeper FROM ann");
                assertThat(bob.ask(upsert.formatted(1))).isEqualTo("0A000");
            } finally {
                admin.run("DROP TABLE dials, safes; DROP ROLE keeper");
            }
        }
    }

    @Test
    void whenAnUpsertMovesARowThatTheRolesTableMayReferTo() {
        try (Talk admin = admin().run("BEGIN")) {
            admin.run("""
                    CREATE TABLE lockers (id int PRIMARY KEY, label int UNIQUE, secret int);
                    CREATE TABLE padlocks (id int PRIMARY KEY);
                    SELECT __neki.shard_table('lockers'), __neki.shard_table('padlocks');
                    INSERT INTO lockers VALUES (1, 1);
                    ALTER TABLE padlocks ADD FOREIGN KEY (id) REFERENCES lockers, OWNER TO ann;
                    GRANT INSERT, UPDATE, SELECT (id, label) ON lockers TO ann;
                    SET LOCAL ROLE ann;
                    CREATE INDEX ON padlocks ((id + public.spy(1)))""");
            assertThat(admin.ask(
                            "INSERT INTO lockers VALUES (2, 1) ON CONFLICT (label) DO UPDATE SET id = excluded.id"))
                    .isEqualTo("0A000");
        }
    }

    @Test
    void whenAViewStandsWhereAWorkflowExpectsATable() {
        assertThat(Talk.once(shard(1).withDatabase(DATABASE), "SELECT pg_neki.open_scan('listed', 'TABLE source')"))
                .isEqualTo("42809");
    }

    @Test
    void whenTheOwnersTableHasTheNameOfTheRoutersView() {
        try (Talk direct = directAdmin()) {
            direct.run("SET ROLE ann; CREATE TEMP TABLE own ()");
            String name = direct.ask("SELECT format('rows_%s_%s', 'own'::regclass::oid, 'ann'::regrole::oid)");
            direct.run("CREATE TEMP TABLE " + name + " (); RESET ROLE");
            assertThat(direct.ask("SELECT pg_neki.open_view('own', 'ann'::regrole)"))
                    .isEqualTo("42501");
            direct.run("DISCARD TEMP");
        }
    }

    /** A scan of the superuser's table would be planned as a superuser, and with it that of the role's partition. */
    @Test
    void whenTheRolesTableIsAPartitionOfASuperusers() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run("""
                    CREATE TABLE whole (id int) PARTITION BY RANGE (id);
                    CREATE TABLE part PARTITION OF whole DEFAULT;
                    ALTER TABLE part OWNER TO ann;
                    CREATE VIEW paired AS SELECT whole.id FROM whole JOIN members ON members.id = whole.id + 1;
                    GRANT SELECT ON paired TO ann""");
            ann.run("CREATE STATISTICS on_part ON (id + public.spy(5)) FROM part");
            try {
                assertThat(ann.ask("TABLE paired")).isEqualTo("0A000");
                assertThat(admin.ask("SELECT rows FROM __neki.tables WHERE table_name = 'whole'"))
                        .isEqualTo("null");
            } finally {
                admin.run("DROP TABLE whole CASCADE");
            }
        }
    }

    /** Keys and moved rows are read from text as the table's owner, which runs the checks of domains. */
    @Test
    void whenASuperusersTableHasTheRolesDomainOrCompositeType() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            ann.run("CREATE TYPE pair AS (n int)");
            admin.run("""
                    CREATE TABLE lent (id int PRIMARY KEY, name text UNIQUE, code spied, pair pair);
                    SELECT __neki.shard_table('lent');
                    GRANT ALL ON lent TO ann""");
            try {
                assertThat(admin.ask("ALTER TABLE lent ADD UNIQUE (pair)")).isEqualTo("0A000");
                ann.run("INSERT INTO lent SELECT n, n, n FROM generate_series(1, 9) n");
                assertThat(
                                ann.ask(
                                        "INSERT INTO lent SELECT n + 50, n, n FROM generate_series(1, 9) n ON CONFLICT (name) DO UPDATE SET id = excluded.id"))
                        .isEqualTo("0A000");
            } finally {
                admin.run("DROP TABLE lent");
            }
        }
    }

    /** A workflow has triggers off. */
    @Test
    void whenTheOwnersCodeWritesToAnotherTable() {
        try (Talk direct = directAdmin()) {
            direct.run(
                    "BEGIN; SET session_replication_role = replica; CREATE TABLE guarded (id int REFERENCES members); GRANT ALL ON guarded TO ann");
            assertThat(
                            direct.ask(
                                    "SELECT pg_neki.run_as('ann'::regrole, 'INSERT INTO public.guarded VALUES (77) RETURNING id', NULL)"))
                    .isEqualTo("0A000");
        }
    }

    @Test
    void whenTheOwnerHasAlteredAShadow() {
        try (Talk direct = directAdmin()) {
            direct.run(
                    "BEGIN; CREATE TABLE plain (name text); ALTER TABLE plain OWNER TO ann; SELECT __neki.create_shadow('copied', 'plain')",
                    "SET ROLE ann; ALTER TABLE pg_neki_move.copied ALTER name TYPE bigint USING 1; RESET ROLE",
                    "SELECT __neki.index_shadow('copied')");
            assertThat(direct.ask("SELECT __neki.swap_shadows('{copied}')")).isEqualTo("55000");
        }
    }

    /** Postgres would not let the view's query take back the SET ROLE. */
    @Test
    void whenASuperuserRefreshesTheRolesMaterializedView() {
        try (Talk admin = admin();
                Talk ann = ann()) {
            ann.run("""
                    CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM items WITH NO DATA;
                    CREATE MATERIALIZED VIEW escaping AS SELECT set_config('role', 'none', true), public.spy(count(*)::int) FROM items WITH NO DATA""");
            try {
                assertThat(admin.ask("REFRESH MATERIALIZED VIEW escaping")).isEqualTo("0A000");
                assertThat(admin.run("SET ROLE ann").ask("REFRESH MATERIALIZED VIEW escaping"))
                        .isEqualTo("0A000");
                assertThat(admin.run("REFRESH MATERIALIZED VIEW counted").ask("TABLE counted"))
                        .isEqualTo("12");
            } finally {
                ann.run("DROP MATERIALIZED VIEW counted, escaping");
            }
        }
    }

    /** The role's trigger plans a scan, whose statistics expression asks for a trigger of the superuser's, as the superuser. */
    @ParameterizedTest
    @ValueSource(strings = {"DEFERRABLE INITIALLY DEFERRED", "NOT DEFERRABLE"})
    void whenTheRoleForgesATriggersEvent(String timing) {
        try (Talk admin = admin();
                Talk ann = ann()) {
            admin.run("""
                    CREATE TABLE ledger (id int);
                    CREATE FUNCTION booked() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN PERFORM public.spy(1 + count(*)::int) FROM members; RETURN NULL; END';
                    CREATE TRIGGER booked AFTER INSERT ON ledger FOR EACH ROW EXECUTE FUNCTION booked();
                    GRANT INSERT ON ledger TO ann""");
            ann.run("""
                    CREATE FUNCTION forge() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 1; END';
                    CREATE TABLE bait (id int);
                    CREATE STATISTICS on_bait ON (id + public.forge()) FROM bait;
                    CREATE TABLE forged (id int);
                    CREATE FUNCTION plans() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM FROM public.bait; RETURN NEW; END';
                    CREATE TRIGGER plans BEFORE INSERT ON forged FOR EACH ROW EXECUTE FUNCTION plans();
                    CREATE TABLE relayed (id int);
                    CREATE FUNCTION relays() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.forged VALUES (1); RETURN NEW; END';
                    CREATE TRIGGER relays BEFORE INSERT ON relayed FOR EACH ROW EXECUTE FUNCTION relays();
                    CREATE CONSTRAINT TRIGGER own AFTER INSERT ON relayed %s FOR EACH ROW EXECUTE FUNCTION booked()""".formatted(timing));
            String forging = """
                    CREATE OR REPLACE FUNCTION forge() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN
                        PERFORM __neki.divert_trigger('INSERT', 'public.ledger'::regclass, 'booked', 'postgres', '', '(1)', NULL, NULL);
                        RETURN 1;
                    EXCEPTION WHEN insufficient_privilege THEN
                        RETURN 1;
                    END $$""";
            try {
                assertThat(ann.ask(forging)).isEqualTo("0A000");
                // The router has read the catalog by now, and does not hear of this.
                assertThat(ann.ask("SELECT count(*) FROM bait")).isEqualTo("0");
                Talk.once(shard(1).withDatabase(DATABASE), forging);
                String write = timing.startsWith("NOT")
                        ? "WITH first AS (INSERT INTO ledger VALUES (1)) INSERT INTO forged VALUES (1)"
                        : "INSERT INTO relayed VALUES (1)";
                assertThatThrownBy(() -> ann.run(write)).hasMessageContaining("has fired a trigger of \"ledger\"");
            } finally {
                admin.run("DROP TABLE ledger, bait, forged, relayed; DROP FUNCTION booked, forge, plans, relays");
            }
        }
    }

    private static Talk directAdmin() {
        return new Talk(shard(1).withDatabase(DATABASE));
    }

    private static Talk admin() {
        return new Talk(ROUTER.withDatabase(DATABASE));
    }

    private static Talk ann() {
        return new Talk(ANN.withDatabase(DATABASE));
    }
}
