package dev.neki.conformance.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.Standbys;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A router dies in a switchover, after it has paused the primary. Note 1 lies on shard2. */
class ForgottenPauseTest {
    @Test
    void anotherRouterLiftsThePause(@TempDir Path directory) throws Exception {
        assumeTrue(Program.exists("etcd"), "etcd is not installed");
        try (EtcdCluster cluster = new EtcdCluster(directory)) {
            Standbys.copy(cluster.servers.getLast(), directory.resolve("shard2-b"));
            Standbys.follow(cluster.servers.getLast(), directory.resolve("shard2-b"));
            cluster.start(cluster.server("shard2", "b"));
            Endpoint survivor = cluster.firstRouter();
            RunningRouter doomed = cluster.router("");
            SharedPostgres.execute(
                    survivor, "CREATE TABLE notes (id int PRIMARY KEY)", "SELECT __neki.shard_table('notes')");
            String roles =
                    "SELECT string_agg(role, ' ' ORDER BY server) FROM __neki.servers WHERE shard_uid = 'shard2'";
            Sql.await(
                    EtcdCluster.login(doomed), roles + " AND (role = 'primary' OR lag_seconds < 1)", "primary replica");

            try (WireClient open = WireClient.connect(survivor);
                    WireClient operator = WireClient.connect(EtcdCluster.login(doomed))) {
                open.query("BEGIN; INSERT INTO notes VALUES (1)").orThrow();
                operator.send(new FrontendMessage.Query("SELECT __neki.switchover('shard2')"));
                Sql.await(
                        cluster.servers.get(1).endpoint(),
                        "SELECT count(*) FROM pg_replication_slots WHERE slot_name LIKE 'neki_paused%'",
                        "1");
                doomed.close();
                assertThat(Sql.value(open, "COMMIT")).isEqualTo("COMMIT");
            }
            Sql.await(survivor, roles, "paused replica");
            Sql.await(survivor, roles, "primary replica");
            assertThat(Sql.value(survivor, "DELETE FROM notes WHERE id = 1")).isEqualTo("DELETE 1");
        }
    }
}
