package dev.neki.conformance.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.reshard.Database;
import dev.neki.conformance.reshard.StageTraps;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills real routers and sidecars at each step of a change of the shard key, under the bank. */
class WorkflowKillTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theWorkflowEndsAndNothingIsLost(boolean killsRouters) throws IOException {
        try (ProcessCluster cluster = new ProcessCluster(directory, (step, shard) -> {})) {
            Endpoint first = cluster.routers.getFirst().endpoint();
            Bank.createSharded(first);
            try (Bank bank = Bank.open(
                    Duration.ofMillis(100), first, cluster.routers.getLast().endpoint())) {
                try (StageTraps traps =
                        new StageTraps(cluster.servers.getFirst().endpoint())) {
                    traps.walk(
                            () -> SharedPostgres.execute(
                                    first, "SELECT __neki.change_shard_key('accounts', '{owner}', wait => false)"),
                            step -> {
                                // Either router may be running it.
                                List<ProcessCluster.Member> victims = killsRouters
                                        ? cluster.routers
                                        : List.of(cluster.sidecars.get(
                                                StageTraps.STEPS.indexOf(step) % ProcessCluster.SHARDS));
                                victims.forEach(ProcessCluster.Member::kill);
                                victims.forEach(ProcessCluster.Member::restart);
                            });
                }
                bank.awaitProgress(5);
                bank.audit(first);
            }
            try (Database router = new Database(first)) {
                router.await("stage = 'done'");
                assertThat(router.value("SELECT shard_key FROM __neki.tables WHERE table_name = 'accounts'"))
                        .isEqualTo("{owner}");
                router.assertNoLeftovers(cluster.servers);
            }
        }
    }
}
