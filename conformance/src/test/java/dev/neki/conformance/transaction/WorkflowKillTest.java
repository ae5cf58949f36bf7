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
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills real routers and sidecars at each step of a workflow, under the bank. */
class WorkflowKillTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theWorkflowEndsAndNothingIsLost(boolean killsRouters) throws IOException {
        killAtEachStep("change_shard_key('accounts', '{owner}', wait => false)", killsRouters, "sharded|{owner}");
    }

    @Test
    @Tag("long")
    void aTableThatIsUnshardedLosesNothing() throws IOException {
        killAtEachStep("unshard_table('accounts')", true, "unsharded|");
    }

    private void killAtEachStep(String call, boolean killsRouters, String placement) throws IOException {
        try (ProcessCluster cluster = new ProcessCluster(directory, (step, shard) -> {})) {
            Endpoint first = cluster.routers.getFirst().endpoint();
            Bank.createSharded(first);
            try (Bank bank = Bank.open(
                    Duration.ofMillis(100), first, cluster.routers.getLast().endpoint())) {
                try (StageTraps traps =
                        new StageTraps(cluster.servers.getFirst().endpoint())) {
                    traps.walk(() -> start(first, call), step -> {
                        // Either router may be running it.
                        List<ProcessCluster.Member> victims = killsRouters
                                ? cluster.routers
                                : List.of(cluster.sidecars.get(StageTraps.STEPS.indexOf(step) % ProcessCluster.SHARDS));
                        victims.forEach(ProcessCluster.Member::kill);
                        victims.forEach(ProcessCluster.Member::restart);
                    });
                }
                bank.awaitProgress(5);
                bank.audit(first);
            }
            try (Database router = new Database(first)) {
                router.await("stage = 'done'");
                assertThat(router.value(
                                "SELECT placement, concat(shard_key) FROM __neki.tables WHERE table_name = 'accounts'"))
                        .isEqualTo(placement);
                router.assertNoLeftovers(cluster.servers);
            }
        }
    }

    /** A call that waits for its workflow loses its connection at the first kill, so its outcome says nothing. */
    private static void start(Endpoint router, String call) {
        var unused = CompletableFuture.runAsync(
                () -> SharedPostgres.execute(router, "SELECT __neki." + call), Thread::startVirtualThread);
    }
}
