package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.server.coordinator.scripted.Fault;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.TableSet;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A commit that has tried its gates with its first phase keeps nobody waiting while it waits itself. */
class EarlyGatesTest extends TransactionFixture {
    @BeforeEach
    void writeOnTwoShards() {
        cluster.shards().forEach(ScriptedShard::admitAtOnce);
        write(1, 2);
    }

    @Test
    void aSlowFirstPhaseLeavesTheGatesAndEntersThemAgain() {
        Fault checking = shard(1).on("SET CONSTRAINTS").hangs();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        checking.awaitReached();

        Lease taker = shard(2).gate().enter(null, TableSet.ALL).join();
        checking.release();
        cluster.awaitEvent("shard2: enter gate to commit");
        cluster.awaitQuiet();
        assertThat(shardsWithCommits()).isEmpty();

        taker.release().join();
        commit.join();
        assertThat(shardsWithCommits()).containsExactly(1, 2);
        assertNothingIsHeld();
    }

    @Test
    void aTakerOnTheDecidingShardGetsThroughTheOtherGates() {
        Lease first = shard(1).gate().enter(null, TableSet.ALL).join();
        CompletableFuture<Void> commit = inBackground(transaction::commit);
        cluster.awaitEvent("shard1: wait for SNAPSHOT_TAKERS");
        cluster.awaitQuiet();

        Lease second = shard(2).gate().tryEnter(null, TableSet.ALL);
        assertThat(second).isNotNull();

        first.release().join();
        second.release().join();
        commit.join();
        assertNothingIsHeld();
    }

    @Test
    void aFirstPhaseThatFailsLeavesTheGates() {
        shard(2).on("PREPARE TRANSACTION").fails("23503");

        assertFails("23503", transaction::commit);
        assertNothingIsHeld();
    }
}
