package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static dev.neki.conformance.fixture.Sql.value;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.engine.schema.SchemaInstaller;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

/** What the upgrade, and then the removal of the router's schemas, make of the code on one shard of format 1. */
class StoredClockUpgradeTest {
    private static final String AS_WRITTEN = """
            CREATE TABLE passes (id int, until timestamptz);
            CREATE POLICY valid ON passes USING (until > now()) WITH CHECK (until > CURRENT_DATE);
            CREATE FUNCTION source() RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = ''
                AS $$ BEGIN RETURN concat(pg_catalog.Statement_Timestamp ( ), localtime (2)); END $$;
            CREATE FUNCTION named() RETURNS timestamptz LANGUAGE sql AS $$SELECT now()$$;
            CREATE FUNCTION tree(at timestamptz DEFAULT CURRENT_TIMESTAMP(3)) RETURNS timestamptz BEGIN ATOMIC SELECT now(); END""";

    private static final String CODE = """
            SELECT concat(string_agg(pg_get_functiondef(oid), '' ORDER BY proname), (SELECT qual || with_check FROM pg_policies))
            FROM pg_proc WHERE pronamespace = 'public'::regnamespace""";

    @Test
    void theCodeReadsOnlyTheRoutersTimeAndEndsUpAsItWasWritten() throws IOException {
        Endpoint shard = shardOfFormat1();
        execute(shard, repair(), repair());

        assertThat(value(shard, CODE)).doesNotContain("current_setting");
        assertThat(value(shard, """
                SELECT named() = 'epoch' AND tree() = 'epoch' AND source() LIKE '1971-%'
                FROM set_config('backtrace_functions', 'neki,0,40000000000000', true)""")).isEqualTo("t");

        execute(shard, SchemaInstaller.removal());
        assertThat(value(shard, CODE)).isEqualTo(value(SharedPostgres.freshDatabase(AS_WRITTEN), CODE));
    }

    @Test
    void noCheckOfADomainRunsAsASuperuser() throws IOException {
        Endpoint shard = shardOfFormat1();
        execute(shard, """
                CREATE FUNCTION unarmed() RETURNS boolean LANGUAGE sql AS 'SELECT true';
                CREATE DOMAIN trap AS int CHECK (public.unarmed());
                ALTER POLICY valid ON passes WITH CHECK (id = ANY ('{1}'::trap[]));
                CREATE OR REPLACE FUNCTION unarmed() RETURNS boolean LANGUAGE sql AS 'SELECT false'""");

        execute(shard, repair());

        assertThat(value(shard, CODE)).doesNotContain("current_setting").contains("'{1}'::trap[]");
        assertThatThrownBy(() -> execute(shard, "SELECT 1::trap")).hasMessageContaining("violates check constraint");
    }

    @Test
    void whatOnlyResemblesFormat1StaysAsItIs() throws IOException {
        String setting = "NULLIF(current_setting('__neki.transaction_time', true), '')";
        Endpoint shard = shardOfFormat1();
        execute(shard, """
                CREATE FUNCTION my_coalesce(timestamptz, timestamptz) RETURNS timestamptz RETURN $1;
                CREATE POLICY halved ON passes USING (COALESCE(%1$s::boolean AND timestamptz_gt(until, now())));
                CREATE POLICY suffixed ON passes USING (my_coalesce(%1$s::timestamptz, now()) < until)""".formatted(setting));
        String odd = "SELECT string_agg(qual, ' ' ORDER BY policyname) FROM pg_policies WHERE policyname <> 'valid'";
        String written = value(shard, odd);

        execute(shard, repair());

        assertThat(value(shard, odd)).isEqualTo(written);
    }

    @Test
    void codeThatCannotBeDefinedAnewIsNamed() throws IOException {
        Endpoint shard = shardOfFormat1();
        execute(shard, """
                CREATE FUNCTION allowed(int) RETURNS boolean RETURN true;
                ALTER POLICY valid ON passes WITH CHECK (allowed(id));
                CREATE FUNCTION allowed(int, int DEFAULT 0) RETURNS boolean RETURN true""");

        assertThatThrownBy(() -> execute(shard, repair()))
                .hasMessageContaining("cannot define policy valid on table public.passes anew");
    }

    @Test
    void aWrappedCheckOutlivesTheRoutersSchemas() throws IOException {
        String checks = """
                CREATE DOMAIN past AS timestamptz CHECK (VALUE <= %1$s);
                CREATE TABLE visits (gone int, at timestamptz CHECK (at <= %1$s)) PARTITION BY RANGE (at);
                CREATE TABLE all_visits PARTITION OF visits DEFAULT;
                ALTER TABLE visits DROP gone""";
        String definitions = """
                SELECT string_agg(conname || pg_get_constraintdef(oid), ' ' ORDER BY conname) FROM pg_constraint
                WHERE connamespace = 'public'::regnamespace""";
        Endpoint shard = SharedPostgres.freshDatabase(
                SchemaInstaller.script(Topology.ofShards(2)), checks.formatted("__neki.now(now())"));

        execute(shard, SchemaInstaller.removal());

        assertThat(value(shard, definitions))
                .isEqualTo(value(SharedPostgres.freshDatabase(checks.formatted("now()")), definitions));
    }

    @Test
    void aWrappedRuleOutlivesTheRoutersSchemas() {
        String rules = """
                CREATE TABLE visits (id int, note text);
                CREATE RULE "a ""b" AS ON INSERT TO visits WHERE NEW.note = ' DO ''s' OR NEW.id > 1 DO INSTEAD NOTHING;
                CREATE RULE c AS ON DELETE TO visits DO ALSO INSERT INTO visits VALUES (OLD.id, ' WHERE ')""";
        String definitions =
                "SELECT string_agg(definition, ' ' ORDER BY rulename) FROM pg_rules WHERE tablename = 'visits'";
        Endpoint shard = SharedPostgres.freshDatabase(
                SchemaInstaller.script(Topology.ofShards(2)),
                rules,
                "SELECT pg_neki.wrap_rule('visits', 'a \"b', 'INSERT'), pg_neki.wrap_rule('visits', 'c', 'DELETE')");
        assertThat(value(shard, definitions)).contains("'INSERT'::text", "'DELETE'::text");

        execute(shard, SchemaInstaller.removal());

        assertThat(value(shard, definitions)).isEqualTo(value(SharedPostgres.freshDatabase(rules), definitions));
    }

    private static Endpoint shardOfFormat1() throws IOException {
        return SharedPostgres.freshDatabase(SchemaInstaller.script(Topology.ofShards(2)), read("/format1/code.sql"));
    }

    private static String repair() throws IOException {
        return read("/dev/neki/server/engine/schema/clock-from-format-1.sql");
    }

    private static String read(String resource) throws IOException {
        try (InputStream in = StoredClockUpgradeTest.class.getResourceAsStream(resource)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
