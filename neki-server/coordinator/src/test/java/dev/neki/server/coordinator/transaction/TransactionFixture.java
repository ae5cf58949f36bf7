package dev.neki.server.coordinator.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.commit.CommitRecovery;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.scripted.ScriptedClient;
import dev.neki.server.coordinator.scripted.ScriptedCluster;
import dev.neki.server.coordinator.scripted.ScriptedShard;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Timeout;

/** One session on three scripted shards, with shorthands for its statements. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class TransactionFixture {
    protected static final String WRITE = "UPDATE accounts SET balance = 0";
    protected static final String READ = "SELECT balance FROM accounts";
    protected static final long EPOCH = 5;

    protected final ScriptedCluster cluster;
    protected final ScriptedClient client;
    protected final Transaction transaction;

    protected TransactionFixture() {
        this(new ScriptedCluster(3));
    }

    protected TransactionFixture(ScriptedCluster cluster) {
        this.cluster = cluster;
        this.client = cluster.newClient();
        this.transaction = cluster.newTransaction(client);
    }

    @AfterEach
    protected void closeCluster() {
        cluster.close();
    }

    protected ScriptedShard shard(int number) {
        return cluster.shard(number);
    }

    protected ShardId id(int number) {
        return shard(number).id();
    }

    /** Starts a statement inside a transaction block. */
    protected StatementShards statement() {
        return new StatementShards(transaction, StatementScope.ofEpoch(EPOCH));
    }

    /** Starts a read that is a transaction by itself. */
    protected StatementShards autocommitRead() {
        return new StatementShards(
                transaction, new StatementScope(EPOCH, ShardStatement.ONCE, true, true, true, false));
    }

    protected ShardCall writeCall(int shard) {
        return ShardCall.write(id(shard), WRITE, Bindings.NONE);
    }

    protected ShardCall readCall(int shard) {
        return ShardCall.read(id(shard), READ, Bindings.NONE);
    }

    protected void write(int... shards) {
        Arrays.stream(shards).forEach(shard -> statement().run(writeCall(shard)));
    }

    protected void write(int shard, String sql) {
        statement().run(ShardCall.write(id(shard), sql, Bindings.NONE));
    }

    protected void read(int... shards) {
        Arrays.stream(shards).forEach(shard -> statement().run(readCall(shard).with(Trait.DRAINED)));
    }

    protected void setIsolation(Isolation level) {
        transaction.setCharacteristics(transaction.characteristics().withIsolation(level));
    }

    protected void setReadOnly() {
        transaction.setCharacteristics(transaction.characteristics().withReadOnly(true));
    }

    protected CommitRecovery recovery() {
        return cluster.coordinator().recovery();
    }

    /**
     * Runs recovery until nothing is prepared. One round may not do, since it does not wait long for a shard on a busy
     * machine.
     */
    protected void recoverAll(CommitRecovery recovery) {
        while (!shardsWithPrepared().isEmpty() && !Thread.currentThread().isInterrupted()) {
            recovery.recover(Duration.ZERO);
        }
        assertThat(shardsWithPrepared()).isEmpty();
    }

    protected List<Integer> shardsWithPrepared() {
        return shardsWhere(shard -> !shard.prepared().isEmpty());
    }

    protected List<Integer> shardsWithCommits() {
        return shardsWhere(shard -> !shard.committed().isEmpty());
    }

    private List<Integer> shardsWhere(Predicate<ScriptedShard> condition) {
        return IntStream.rangeClosed(1, 3)
                .filter(number -> condition.test(shard(number)))
                .boxed()
                .toList();
    }

    /** Returns the events that contain any of these texts, with the names of prepared transactions left out. */
    protected List<String> events(String... parts) {
        return cluster.events().stream()
                .map(event -> event.replaceAll(" E'neki:.*", ""))
                .filter(event -> parts.length == 0 || Arrays.stream(parts).anyMatch(event::contains))
                .toList();
    }

    protected void assertNothingIsHeld() {
        cluster.awaitQuiet();
        for (ScriptedShard shard : cluster.shards()) {
            assertThat(shard.heldConnections())
                    .as("connections held on %s", shard.id())
                    .isZero();
            assertThat(shard.gate().holds(Request.Wait.ANYBODY, TableSet.ALL))
                    .as("gate held on %s", shard.id())
                    .isFalse();
        }
    }

    protected static CompletableFuture<Void> inBackground(Runnable work) {
        return CompletableFuture.runAsync(work, Thread::startVirtualThread);
    }

    protected static Diagnostic assertFails(String sqlState, Runnable work) {
        PostgresException failure = Assertions.assertThrows(PostgresException.class, work::run);
        assertThat(failure.sqlState()).as(failure.getMessage()).isEqualTo(sqlState);
        return failure.diagnostic();
    }

    protected static Diagnostic assertFails(String sqlState, CompletableFuture<?> work) {
        return assertFails(sqlState, () -> Futures.await(work));
    }
}
