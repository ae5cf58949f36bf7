package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.stream.StreamClient;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One key moves between two shards and a spare. The tenant acme starts on shard1. */
class TenantMoveTest {
    private static final List<String> TABLES = List.of("tenants", "notes", "watched", "unindexed", "keyless");
    private static final String FILES = """
            SELECT relname FROM pg_class WHERE relkind = 'r' AND (relnamespace = 'public'::regnamespace OR relname ~ '^u[0-9a-f]{32}')
            AND relfilenode <> oid ORDER BY 1""";

    @TempDir
    Path directory;

    private LocalCluster cluster;
    private Database router;
    private final Database postgres = new Database(SharedPostgres.freshDatabase());

    @BeforeEach
    void start() {
        cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        directory, Topology.ofShards(2), LocalClusterOptions.Transport.LOCAL, SharedPostgres.PASSWORD)
                .withShards(3));
        router = new Database(cluster.router());
        both("""
                CREATE ROLE tenant_owner;
                CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.edits := NEW.edits + 1; RETURN NEW; END';
                CREATE TABLE tenants (tenant text PRIMARY KEY, email text UNIQUE);
                CREATE TABLE notes (tenant text REFERENCES tenants ON DELETE CASCADE, n int, edits int DEFAULT 0,
                    id bigint GENERATED ALWAYS AS IDENTITY, twice int GENERATED ALWAYS AS (n * 2) STORED, PRIMARY KEY (tenant, n));
                CREATE TABLE watched (tenant text PRIMARY KEY, edits int DEFAULT 0);
                CREATE TABLE unindexed (tenant text);
                CREATE TABLE keyless (line text);
                CREATE TRIGGER stamp BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION stamp();
                CREATE TRIGGER stamp BEFORE INSERT ON watched FOR EACH ROW EXECUTE FUNCTION stamp();
                ALTER TABLE watched ENABLE ALWAYS TRIGGER stamp;
                ALTER TABLE notes OWNER TO tenant_owner""");
        router.run("""
                SELECT __neki.shard_table('tenants'), __neki.shard_table('notes', 'tenant'), __neki.shard_table('watched'),
                    __neki.shard_table('unindexed', 'tenant'), __neki.shard_table('keyless')""");
        both(
                "INSERT INTO tenants SELECT t, t || '@' FROM unnest('{acme,b,c,d,e,f,g,it''s}'::text[]) t",
                "INSERT INTO notes (tenant, n) SELECT t, n FROM unnest('{acme,b,c,d,e,f,g,it''s}'::text[]) t, generate_series(1, 10) n ORDER BY 1, 2",
                "INSERT INTO watched SELECT tenant FROM tenants",
                "INSERT INTO unindexed SELECT tenant FROM tenants",
                "INSERT INTO keyless SELECT tenant FROM notes");
    }

    @AfterEach
    void stop() {
        postgres.run("DROP OWNED BY tenant_owner CASCADE", "DROP ROLE tenant_owner");
        postgres.close();
        router.close();
        cluster.close();
    }

    @Test
    void aSmallTenantMovesWithoutARewriteOfWhatAllowsThat() {
        router.run("SELECT __neki.move_tenant('notes', '{acme}', 'shard3', auto_switch => false)");
        both(
                "UPDATE notes SET edits = edits + 10",
                "DELETE FROM notes WHERE n = 3",
                "UPDATE notes SET tenant = 'acme', n = 20 WHERE tenant = 'b' AND n = 1",
                "UPDATE notes SET tenant = 'c', n = 20 WHERE tenant = 'acme' AND n = 2");
        router.run("SELECT __neki.switch_workflow()");
        assertSame();
        assertThat(rows("shard3", "SELECT tenant, count(*) FROM notes GROUP BY 1"))
                .containsExactly("acme|9");
        assertThat(rows("shard1", FILES)).containsExactly("unindexed", "watched");
        assertThat(rows("shard2", FILES)).isEmpty();

        router.run("SELECT __neki.move_tenant('notes', '{it''s}', 'shard3')");
        assertSame();
        assertThat(rows("shard3", "SELECT tenant FROM tenants ORDER BY 1")).containsExactly("acme", "it's");
        assertThat(router.error("INSERT INTO tenants VALUES ('twin', 'acme@')")).startsWith("23505");
        both("DELETE FROM tenants WHERE email = 'it''s@'");
        assertSame();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO notes (tenant, n) SELECT 'acme', generate_series(11, 21000)",
                "ALTER TABLE notes ADD CHECK (n > 5) NOT VALID"
            })
    void aTenantThatTheSwitchCannotMoveHasItsTablesRewritten(String obstacle) {
        both(obstacle);
        router.run("SELECT __neki.move_tenant('notes', '{acme}', 'shard2')");
        assertSame();
        assertThat(rows("shard2", FILES)).contains("notes", "tenants");
        assertThat(rows("shard1", "SELECT FROM notes WHERE tenant = 'acme'")).isEmpty();
    }

    /** A sixteenth of the hashes has more rows than one switch takes. */
    @Test
    void aSmallRangeMovesInSlicesThatNoConsumerSees() {
        both(
                "DROP TRIGGER stamp ON watched",
                "CREATE INDEX ON unindexed (tenant)",
                "INSERT INTO tenants SELECT n, n || '@' FROM generate_series(1, 300) n");
        Placement.Sharded keys = (Placement.Sharded) Topology.ofShards(16)
                .withSharded(new TableName("d", "s", "t"), List.of("tenant"))
                .placement("d", "s", "t");
        List<String> moving = IntStream.rangeClosed(1, 300)
                .mapToObj(Integer::toString)
                .filter(tenant -> keys.shardOf(KeyValue.ofText(tenant)).equals(new ShardId("shard3")))
                .toList();
        both(
                "INSERT INTO notes (tenant, n, id) OVERRIDING SYSTEM VALUE SELECT t, n, n FROM unnest('{%s}'::text[]) t, generate_series(1, %d) n"
                        .formatted(String.join(",", moving), 23_000 / moving.size()));
        router.run(
                "CREATE PUBLICATION changes FOR TABLE tenants, notes",
                "CREATE TABLE done (at int)",
                "ALTER PUBLICATION changes ADD TABLE done");
        try (StreamClient consumer = new StreamClient(cluster.router())) {
            consumer.create("watching");
            router.run("SELECT __neki.move_range('20', '30', 'shard2', auto_switch => false)");
            both("UPDATE notes SET edits = 7 WHERE n = 5");
            router.run("SELECT __neki.switch_workflow(max_pause => '20 s')", "INSERT INTO done VALUES (1)");
            assertThat(consumer.start("watching", 0).untilDone()).hasSize(1);
            consumer.stop();
            router.run("SELECT pg_drop_replication_slot('watching')", "DROP PUBLICATION changes");
        }
        assertThat(rows("shard1", "SELECT state -> 'switches' FROM __neki.workflow_log"))
                .containsExactly("2");
        assertThat(rows("shard1", FILES)).isEmpty();
        assertThat(rows("shard2", FILES)).isEmpty();
        assertThat(rows("shard2", "SELECT tenant FROM tenants")).containsAll(moving);
        String sums = "SELECT tenant, count(*), sum(n), sum(edits) FROM notes GROUP BY 1 ORDER BY 1";
        assertThat(router.rows(sums)).isEqualTo(postgres.rows(sums));
        assertThat(router.rows("SELECT * FROM __neki.verify()")).isEmpty();
    }

    @Test
    void aShardThatLosesItsLastTenantLeaves() {
        router.run(
                "SELECT __neki.move_tenant('notes', '{acme}', 'shard3')",
                "SELECT __neki.move_tenant('notes', '{acme}', 'shard2')");
        assertSame();
        assertThat(rows("shard3", "TABLE notes")).isEmpty();
        assertThat(router.rows("SELECT shard_uid FROM __neki.list_shards()")).containsExactly("shard1", "shard2");
    }

    private void both(String... statements) {
        router.run(statements);
        postgres.run(statements);
    }

    private void assertSame() {
        for (String table : TABLES) {
            assertThat(router.rows("TABLE " + table))
                    .as(table)
                    .containsExactlyInAnyOrderElementsOf(postgres.rows("TABLE " + table));
        }
        String routed = "SELECT * FROM notes WHERE tenant = 'acme' ORDER BY n";
        assertThat(router.rows(routed)).isEqualTo(postgres.rows(routed));
        router.assertNoLeftovers(cluster.shards().values());
    }

    private List<String> rows(String shard, String query) {
        try (Database server =
                new Database(cluster.shard(new ShardId(shard)).primary().endpoint())) {
            return server.rows(query);
        }
    }
}
