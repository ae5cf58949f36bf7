package dev.neki.server.coordinator.scripted;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.replica.ReplicaReads;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** A session with Postgres's default settings, which records what its transaction tells it. */
public final class ScriptedClient implements TransactionClient {
    private final List<ShardId> shards;
    private final ReplicaReads replicaReads = new ReplicaReads();
    private final List<Diagnostic> notices = new CopyOnWriteArrayList<>();
    private final List<Diagnostic> lostState = new CopyOnWriteArrayList<>();
    private volatile boolean limitedToOneShard;
    private volatile boolean readsReplicas;
    private volatile Duration deadlockTimeout = Duration.ofHours(1);
    private volatile Duration lockTimeout = Duration.ZERO;

    /** Makes a session whose database is on these shards. */
    public ScriptedClient(List<ShardId> shards) {
        this.shards = shards;
    }

    public ScriptedClient limitToOneShard() {
        limitedToOneShard = true;
        return this;
    }

    public ScriptedClient readFromReplicas() {
        readsReplicas = true;
        return this;
    }

    /** Sets {@code deadlock_timeout}, which is otherwise so long that no request counts as stuck. */
    public ScriptedClient setDeadlockTimeout(Duration value) {
        deadlockTimeout = value;
        return this;
    }

    public ScriptedClient setLockTimeout(Duration value) {
        lockTimeout = value;
        return this;
    }

    public List<Diagnostic> notices() {
        return List.copyOf(notices);
    }

    /** Returns the causes that {@link #stateLost} has been given. */
    public List<Diagnostic> lostState() {
        return List.copyOf(lostState);
    }

    @Override
    public Login login() {
        return new Login.Client(ScriptedCluster.DATABASE, "app", "");
    }

    @Override
    public Settings settings() {
        return Settings.NONE;
    }

    @Override
    public boolean isLimitedToOneShard() {
        return limitedToOneShard;
    }

    @Override
    public @Nullable Settings replicaSettings() {
        return readsReplicas ? Settings.NONE : null;
    }

    @Override
    public ReplicaReads replicaReads() {
        return replicaReads;
    }

    @Override
    public Characteristics defaults() {
        return new Characteristics(Isolation.READ_COMMITTED, false, false);
    }

    @Override
    public List<ShardId> shards() {
        return shards;
    }

    @Override
    public boolean standardConformingStrings() {
        return true;
    }

    @Override
    public Duration deadlockTimeout() {
        return deadlockTimeout;
    }

    @Override
    public Duration lockTimeout() {
        return lockTimeout;
    }

    @Override
    public int typeOnShard(ShardId shard, int oid) {
        return oid;
    }

    @Override
    public void notice(Diagnostic notice) {
        notices.add(notice);
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        throw new UnsupportedOperationException("a scripted shard sends no notifications");
    }

    @Override
    public void stateLost(Diagnostic cause) {
        lostState.add(cause);
    }
}
