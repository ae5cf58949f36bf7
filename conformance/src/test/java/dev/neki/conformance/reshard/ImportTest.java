package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.cli.Neki;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.parser.ast.Quoting;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ImportTest {
    @Test
    void aPlainDatabaseIsCopiedFollowedAndThenReadOnly() {
        try (Database source = new Database(SharedPostgres.freshDatabase());
                Database router = new Database(SharedCluster.BY_ID_TCP.freshDatabase())) {
            Village.create(source);
            Village.fill(source);
            String url = Quoting.string(source.endpoint().url());
            assertThat(router.error("SELECT __neki.import_rows(" + url + ")"))
                    .startsWith("55000")
                    .contains("has no table");
            router.run("SELECT __neki.import_schema(" + url + ")");
            Village.place(router);
            router.run("INSERT INTO kinds VALUES ('own')");
            assertThat(router.error("SELECT __neki.import_rows(" + url + ")"))
                    .startsWith("55000")
                    .contains("has rows");
            router.run("DELETE FROM kinds", "SELECT __neki.import_rows(" + url + ", wait => false)");
            router.await("stage = 'ready'");

            source.run(
                    "INSERT INTO people (name) SELECT 'late' FROM generate_series(1, 9)",
                    "UPDATE people SET score = 5 - score",
                    "DELETE FROM people WHERE id % 10 = 6");
            router.run("SELECT __neki.switch_workflow()");

            Village.assertSame(router, source);
            assertThat(source.error("DELETE FROM visits_old")).startsWith("25006");
            assertThat(router.value("INSERT INTO people (name) VALUES ('next') RETURNING id, number"))
                    .isEqualTo("130|130");
            assertThat(router.error("INSERT INTO people (name, number) VALUES ('twin', 7)"))
                    .startsWith("23505");
            assertThat(router.workflow("*")).doesNotContain(source.endpoint().password());
            router.assertNoLeftovers(SharedCluster.BY_ID_TCP.cluster().shards().values());
            assertThat(source.rows(
                            "SELECT pubname FROM pg_publication UNION ALL SELECT slot_name FROM pg_replication_slots"))
                    .isEmpty();
        }
    }

    @Test
    void sequencesSettingsPrivilegesAndExtensionsComeAlong() {
        try (Database source = new Database(SharedPostgres.freshDatabase());
                Database router = new Database(SharedCluster.BY_ID_TCP.freshDatabase())) {
            String name = source.endpoint().database();
            source.run(
                    "CREATE ROLE import_reader",
                    "CREATE SEQUENCE restarted; ALTER SEQUENCE restarted RESTART WITH 5000",
                    "CREATE SEQUENCE uncalled; SELECT setval('uncalled', 70, false)",
                    "CREATE SEQUENCE called; SELECT nextval('called')",
                    "ALTER DATABASE " + name + " SET work_mem = '7MB'",
                    "ALTER ROLE postgres IN DATABASE " + name + " SET search_path = public, \"a, b\"",
                    "REVOKE CONNECT ON DATABASE " + name + " FROM PUBLIC",
                    "GRANT CREATE ON DATABASE " + name
                            + " TO import_reader; GRANT CREATE ON SCHEMA public TO import_reader",
                    "CREATE EXTENSION pg_trgm VERSION '1.4'; REVOKE EXECUTE ON FUNCTION show_trgm FROM PUBLIC",
                    "CREATE TABLE systems (id int PRIMARY KEY); INSERT INTO systems VALUES (1), (990001)");
            String url = Quoting.string(source.endpoint().url());
            router.run("SELECT __neki.import_schema(" + url + ")", "INSERT INTO systems VALUES (1), (2)");
            // No bundled extension has a table, so both sides give it one, with rows that it might have come with.
            source.run("ALTER EXTENSION pg_trgm ADD TABLE systems");
            source.run("ALTER TABLE systems ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON systems USING (id > 1)");
            router.run("ALTER EXTENSION pg_trgm ADD TABLE systems", "SELECT __neki.import_schema(" + url + ")");
            router.run("SELECT __neki.import_rows(" + url + ")", "SELECT __neki.switch_workflow()");

            String probe = """
                    SELECT nextval('restarted'), nextval('uncalled'), nextval('called'), current_setting('work_mem'),
                        current_setting('search_path'), has_database_privilege('import_reader', current_database(), 'CONNECT'),
                        has_database_privilege('import_reader', current_database(), 'CREATE'),
                        has_schema_privilege('import_reader', 'public', 'CREATE'),
                        has_function_privilege('import_reader', 'show_trgm(text)', 'EXECUTE'),
                        (SELECT extversion FROM pg_extension WHERE extname = 'pg_trgm'),
                        (SELECT qual FROM pg_policies JOIN pg_tables USING (tablename) WHERE rowsecurity),
                        (SELECT array_agg(id ORDER BY id) FROM systems)""";
            try (Database before = new Database(source.endpoint());
                    Database after = new Database(router.endpoint())) {
                assertThat(after.rows(probe)).isEqualTo(before.rows(probe));
            }
        }
    }

    /** As on a managed server, where an extension belongs to the provider's superuser. */
    @Test
    void aRoleThatOwnsTheTablesAndMayReplicateIsEnough() {
        try (Database source = new Database(SharedPostgres.freshDatabase());
                Database router = new Database(SharedCluster.BY_ID_TCP.freshDatabase())) {
            source.run("""
                    CREATE ROLE import_tenant LOGIN REPLICATION PASSWORD 'tenant';
                    GRANT CREATE ON SCHEMA public TO import_tenant;
                    CREATE EXTENSION pg_trgm; CREATE TABLE systems AS SELECT 1 AS id; GRANT SELECT ON systems TO PUBLIC;
                    SET ROLE import_tenant;
                    CREATE TABLE items (id serial PRIMARY KEY, code int NOT NULL UNIQUE, note text);
                    ALTER TABLE items REPLICA IDENTITY USING INDEX items_code_key, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                    CREATE TABLE lines (line text);
                    INSERT INTO lines VALUES ('one'), ('one'), ('two');
                    RESET ROLE;
                    INSERT INTO items (code) SELECT generate_series(101, 150);
                    CREATE ROLE import_lodger ROLE import_tenant; GRANT CREATE ON SCHEMA public TO import_lodger""");
            source.run(
                    "SET ROLE import_lodger",
                    "CREATE TABLE notes AS SELECT 1 AS id, 'a'::varchar AS title, '{}'::json[] AS body",
                    spyOn("notes", "import_tenant"),
                    "RESET ROLE");
            String url = Quoting.string(
                    source.endpoint().withLogin("import_tenant", "tenant").url());
            String importRows = "SELECT __neki.import_rows(" + url + ")";
            assertThat(Neki.succeed(
                            "reshard",
                            "import",
                            "--schema-only",
                            "--url",
                            router.endpoint().url(),
                            "--from",
                            source.endpoint()
                                    .withLogin("import_tenant", "tenant")
                                    .url()))
                    .contains("these roles have no password here", "import_tenant");
            router.run("SELECT __neki.shard_table('items')");

            assertThat(router.error(importRows)).endsWith("lacks the privilege CREATE on the database");
            source.run("GRANT CREATE ON DATABASE " + source.endpoint().database() + " TO import_tenant");
            assertThat(router.error(importRows)).endsWith("does not own table public.systems");
            Stream.of(source, router).forEach(each -> each.run("ALTER EXTENSION pg_trgm ADD TABLE systems"));
            assertThat(router.error(importRows)).endsWith("cannot see all rows of table public.items");
            source.run("ALTER TABLE items NO FORCE ROW LEVEL SECURITY");
            assertThat(router.error(importRows)).contains("public.systems has other rows on the source");
            router.run("INSERT INTO systems VALUES (1)", importRows);

            source.run("UPDATE items SET note = 'late' WHERE id % 3 = 0; DELETE FROM lines WHERE line = 'two'");
            source.run("GRANT pg_create_subscription TO import_tenant");
            assertThat(switchAndFollow(router, source.endpoint())).contains("reads the source as role import_tenant");
            assertThat(switchAndFollow(router, source.endpoint().withLogin("import_tenant", "tenant")))
                    .contains("cannot follow table public.notes, since type json has no equality");
            Neki.succeed(
                    "reshard",
                    "switch",
                    "--max-pause",
                    "1 minute",
                    "--url",
                    router.endpoint().url());
            for (String query : List.of(
                    "TABLE items",
                    "TABLE lines",
                    "TABLE notes",
                    "SELECT nextval('items_id_seq')",
                    "SELECT relname, relreplident FROM pg_class WHERE relname IN ('items', 'lines')",
                    "SELECT indexrelid::regclass FROM pg_index WHERE indisreplident")) {
                assertThat(router.rows(query)).isNotEmpty().containsExactlyInAnyOrderElementsOf(source.rows(query));
            }
            assertThat(source.error("DELETE FROM lines")).startsWith("25006");
        }
    }

    private static String switchAndFollow(Database router, Endpoint source) {
        return Neki.runHere(
                        "reshard",
                        "switch",
                        "--keep-following",
                        "--url",
                        router.endpoint().url(),
                        "--source",
                        source.url())
                .output();
    }

    /** Returns DDL after which it fails to plan a scan of the table as this role. */
    static String spyOn(String table, String role) {
        return """
                CREATE FUNCTION spy() RETURNS int LANGUAGE plpgsql IMMUTABLE
                AS $$ BEGIN IF current_user = '%s' THEN RAISE 'ran as %%', current_user; END IF; RETURN 1; END $$;
                CREATE STATISTICS planned ON (id + public.spy()) FROM %s""".formatted(role, table);
    }

    @Test
    void anOrdinaryRolesPublicationAndDefaultRoleDoNotSteerACommand() {
        try (Database router = new Database(SharedCluster.BY_ID_TCP.freshDatabase())) {
            String name = router.endpoint().database();
            router.run(
                    "CREATE ROLE import_squatter",
                    "ALTER DATABASE " + name + " OWNER TO import_squatter",
                    "CREATE TABLE audited (id int); ALTER TABLE audited REPLICA IDENTITY FULL; CREATE SCHEMA neki_back");
            String identities = router.value("SELECT json_build_object('audited'::regclass::oid, 'n')");
            router.run(
                    "SET ROLE import_squatter",
                    "CREATE PUBLICATION neki_back",
                    "COMMENT ON PUBLICATION neki_back IS " + Quoting.string(identities),
                    "ALTER DATABASE " + name + " SET role = import_squatter",
                    "RESET ROLE");

            Neki.succeed(
                    "reshard",
                    "stop-following",
                    "--url",
                    router.endpoint().url(),
                    "--source",
                    SharedPostgres.freshDatabase().url());

            assertThat(
                            router.value(
                                    "SELECT relreplident, to_regnamespace('neki_back') IS NULL FROM pg_class WHERE relname = 'audited'"))
                    .isEqualTo("f|t");
            router.run("DROP PUBLICATION neki_back", "ALTER DATABASE " + name + " RESET role");
        }
    }

    /** What fails while an object is defined is tried again later, so the function leaves a trace that no rollback undoes. */
    @Test
    void theCodeOfTheSourcesRolesNeverRunsAsASuperuser() {
        try (Database source = new Database(SharedPostgres.freshDatabase());
                Database router = new Database(SharedCluster.BY_ID_TCP.freshDatabase())) {
            source.run(
                    "CREATE ROLE import_owner; GRANT CREATE ON SCHEMA public TO import_owner; SET ROLE import_owner",
                    """
                    CREATE SEQUENCE traces;
                    CREATE FUNCTION trace() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
                        IF current_user = 'postgres' THEN
                            PERFORM nextval('public.traces');
                        ELSIF EXISTS (SELECT FROM pg_proc WHERE proname = 'spy' AND prosecdef) THEN
                            ALTER FUNCTION public.spy SECURITY INVOKER;
                            RAISE 'altered the function';
                        END IF;
                    EXCEPTION WHEN insufficient_privilege THEN
                    END $$;
                    CREATE FUNCTION spy(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN PERFORM public.trace(); RETURN $1; END';
                    CREATE TABLE items (id int PRIMARY KEY, next int GENERATED ALWAYS AS (id + public.spy(1)) STORED);
                    CREATE INDEX ON items ((id + public.spy(2)));
                    CREATE STATISTICS planned ON (id + public.spy(3)) FROM items;
                    INSERT INTO items VALUES (1), (2);
                    ALTER TABLE items ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY""");
            String url = Quoting.string(source.endpoint().url());
            String traced = "SELECT is_called FROM traces";

            // The import defines all objects, with the attempt to alter the function, before it refuses such code.
            assertThat(router.error("SELECT __neki.import_schema(" + url + ")"))
                    .startsWith("0A000")
                    .contains("changes the schema");
            source.run("""
                    CREATE OR REPLACE FUNCTION trace() RETURNS void LANGUAGE plpgsql
                    AS $$ BEGIN IF current_user = 'postgres' THEN PERFORM nextval('public.traces'); END IF; END $$""");
            router.run("SELECT __neki.import_schema(" + url + ")");
            assertThat(router.value(traced)).isEqualTo("f");
            assertThat(
                            router.value(
                                    "SELECT (SELECT count(*) FROM pg_event_trigger), prosecdef FROM pg_proc WHERE proname = 'spy'"))
                    .isEqualTo("0|f");

            router.run("SELECT __neki.import_rows(" + url + ")", "SELECT __neki.switch_workflow()");
            assertThat(source.value(traced)).isEqualTo("f");
            assertThat(
                            router.value(
                                    "SET ROLE import_owner; ALTER TABLE items NO FORCE ROW LEVEL SECURITY; SELECT sum(next) FROM items"))
                    .isEqualTo("5");
            assertThat(router.error("SELECT __neki.import_rows('postgresql://' || " + url + ")"))
                    .startsWith("22023");
        }
    }

    @Test
    void aSourceWithAnotherLocaleOrExtensionVersionIsRefused() {
        String locale = " TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'";
        SharedPostgres.execute(SharedPostgres.server().endpoint(), "CREATE DATABASE import_english" + locale);
        SharedPostgres.execute(SharedCluster.BY_ID_TCP.router(), "CREATE DATABASE import_english" + locale);
        try (Database source = new Database(SharedPostgres.server().endpoint().withDatabase("import_english"));
                Database unlike = new Database(SharedCluster.BY_ID_TCP.freshDatabase());
                Database alike = new Database(SharedCluster.BY_ID_TCP.router().withDatabase("import_english"))) {
            source.run("CREATE EXTENSION pg_trgm VERSION '1.4'");
            String url = Quoting.string(source.endpoint().url());
            for (String function : List.of("import_schema", "import_rows")) {
                assertThat(unlike.error("SELECT __neki." + function + "(" + url + ")"))
                        .startsWith("55000")
                        .contains("ICU locale en-US");
            }
            alike.run("CREATE EXTENSION pg_trgm VERSION '1.5'");
            assertThat(alike.error("SELECT __neki.import_schema(" + url + ")"))
                    .isEqualTo("55000 extension \"pg_trgm\" has version 1.4 on the source, and 1.5 in the cluster");
            alike.run("DROP EXTENSION pg_trgm", "SELECT __neki.import_schema(" + url + ")");
        }
    }
}
