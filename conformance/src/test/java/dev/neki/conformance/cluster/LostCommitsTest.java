package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.SharedPostgres.execute;
import static dev.neki.conformance.fixture.Sql.await;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.server.cli.Main;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.cluster.LocalShard;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Promotions of standbys for which commits have not waited. Row 1 lies on shard2. */
class LostCommitsTest {
    private static final String SERVERS = " FROM __neki.servers WHERE shard_uid = 'shard2'";
    private static final String ROLES = "SELECT string_agg(role, ' ' ORDER BY role)" + SERVERS;
    private static final String PROBLEM = "SELECT problem" + SERVERS + " AND role = 'refused'";

    @TempDir
    private Path directory;

    @Test
    void anAsynchronousStandbyIsFollowedAfterASwitchoverOrOnAnOperatorsWord() throws IOException {
        try (LocalCluster cluster = LocalCluster.start(options(1, ""))) {
            Endpoint router = withNotes(cluster);
            LocalShard shard = cluster.shard(new ShardId("shard2"));
            await(router, "SELECT count(lag_seconds)" + SERVERS, "1");
            execute(router, "SELECT __neki.switchover('shard2')", "UPDATE notes SET body = 'kept' WHERE id = 1");
            Eventually.until(shard::followPromotion);
            EmbeddedPostgres standby = shard.replicas().getFirst();
            await(standby.endpoint(), "SELECT body FROM notes", "kept");

            // The old primary stays up, with a commit that the standby has missed.
            cutOff(standby);
            execute(router, "UPDATE notes SET body = 'lost' WHERE id = 1");
            value(standby.endpoint(), "SELECT pg_promote()");
            await(router, ROLES, "deposed refused");
            assertThat(value(router, PROBLEM)).contains("may lack commits", "more bytes of WAL");

            // A router that starts later, and cannot ask the old primary, knows it from the record.
            shard.primary().kill();
            Endpoint late = cluster.addRouter();
            await(late, ROLES, "down refused");
            assertThat(value(late, PROBLEM)).endsWith("replication was asynchronous");

            assertThat(Main.commandLine()
                            .execute("accept-loss", standby.endpoint().url()))
                    .isZero();
            assertThat(value(router, "SELECT body FROM notes WHERE id = 1")).isEqualTo("kept");
            assertThat(value(late, "SELECT body FROM notes WHERE id = 1")).isEqualTo("kept");

            // This is the record as the first release wrote it. It still deposes a primary on an earlier timeline.
            String system = value(standby.endpoint(), "SELECT system_identifier FROM pg_control_system()");
            Files.writeString(
                    directory.resolve("published-topology.json.lineages"),
                    "{\"version\": 1, \"shards\": {\"shard2\": {\"system\": " + system + ", \"timeline\": 4}}}");
            await(cluster.addRouter(), ROLES, "deposed down");
        }
    }

    @Test
    void aStandbyThatAQuorumHasPassedIsNotFollowed() {
        try (LocalCluster cluster = LocalCluster.start(options(2, "ANY 1 (*)"))) {
            Endpoint router = withNotes(cluster);
            LocalShard shard = cluster.shard(new ShardId("shard2"));
            EmbeddedPostgres behind = shard.replicas().getFirst();
            await(behind.endpoint(), "SELECT count(*) FROM pg_class WHERE relname = 'notes'", "1");
            cutOff(behind);
            execute(router, "UPDATE notes SET body = 'kept' WHERE id = 1");
            shard.primary().kill();

            value(behind.endpoint(), "SELECT pg_promote()");
            await(router, ROLES, "down refused stray");
            assertThat(value(router, PROBLEM)).contains("another standby");
        }
    }

    private LocalClusterOptions options(int replicas, String standbyNames) {
        return LocalClusterOptions.disposable(directory, Topology.ofShards(2), LocalClusterOptions.Transport.TCP, null)
                .withReplicas(replicas)
                .withShardSettings(Map.of("synchronous_standby_names", standbyNames));
    }

    private static Endpoint withNotes(LocalCluster cluster) {
        execute(
                cluster.router(),
                "CREATE TABLE notes (id int PRIMARY KEY, body text)",
                "SELECT __neki.shard_table('notes')",
                "INSERT INTO notes VALUES (1, '')");
        return cluster.router();
    }

    private static void cutOff(EmbeddedPostgres standby) {
        execute(standby.endpoint(), "ALTER SYSTEM SET primary_conninfo = ''", "SELECT pg_reload_conf()");
        await(standby.endpoint(), "SELECT count(*) FROM pg_stat_wal_receiver", "0");
    }
}
