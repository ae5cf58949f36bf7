package dev.neki.server.engine.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.EvictingQueue;
import com.google.common.collect.Queues;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.plan.Fanout;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.replica.ReplicaReads;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.ObjectCatalog;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.notification.Notifications;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A session as its transaction on the shards sees it: whom to log in as, with which settings, and where messages go. */
final class ShardClient implements TransactionClient {
    private final Supplier<String> latestKey;
    private final SessionSettings settings;
    private final ClientLink client;
    private final ReplicaReads replicaReads = new ReplicaReads();
    /** The SQLSTATEs and messages of the latest notices that came from parsing, and that are passed on only from there. */
    private final Queue<List<String>> fromParsing = Queues.synchronizedQueue(EvictingQueue.create(16));

    private volatile Login.Client login;
    private @Nullable Parts parts;

    private record Parts(
            TransactionBlock block, Transaction transaction, SessionSchema schema, Notifications notifications) {}

    ShardClient(Login.Client login, Supplier<String> latestKey, SessionSettings settings, ClientLink client) {
        this.login = login;
        this.latestKey = latestKey;
        this.settings = settings;
        this.client = client;
    }

    /** Adds the parts that are made after the transaction, because they use it. It comes before any request. */
    void attach(TransactionBlock block, Transaction transaction, SessionSchema schema, Notifications notifications) {
        parts = new Parts(block, transaction, schema, notifications);
    }

    @Override
    public Login login() {
        Login.Client known = login;
        String key = latestKey.get();
        if (!key.equals(known.clientKey())) {
            known = new Login.Client(known.database(), known.role(), key);
            login = known;
        }
        return known;
    }

    @Override
    public Settings settings() {
        return settings.forShards();
    }

    @Override
    public boolean isLimitedToOneShard() {
        return settings.current().routing().fanout() == Fanout.SINGLE;
    }

    /** A block that may still write would base its writes on old rows, so its reads stay on the primaries. */
    @Override
    public @Nullable Settings replicaSettings() {
        return settings.current().routing().target() == Routing.Target.REPLICA
                        && !parts().schema().hasTemporary()
                        && ((parts().block().isImplicit() && !parts().block().isInRoutine())
                                || parts().transaction().characteristics().readOnly())
                ? settings.current().forShards()
                : null;
    }

    @Override
    public ReplicaReads replicaReads() {
        return replicaReads;
    }

    @Override
    public Characteristics defaults() {
        return settings.committed().transactionDefaults();
    }

    @Override
    public List<ShardId> shards() {
        return parts().schema().shared().get().topology().shards();
    }

    @Override
    public boolean isPublished() {
        return parts().schema().hasPublications();
    }

    @Override
    public boolean standardConformingStrings() {
        return settings.current().standardConformingStrings();
    }

    @Override
    public Duration lockTimeout() {
        return settings.current().lockTimeout();
    }

    @Override
    public Duration deadlockTimeout() {
        return settings.current().deadlockTimeout();
    }

    @Override
    public OptionalLong renewEpoch(long planned, long ofShard) {
        return parts().schema().renewEpoch(planned, ofShard);
    }

    @Override
    public int typeOnShard(ShardId shard, int oid) {
        SessionSchema schema = parts().schema();
        return schema.objects(schema.get()).toShard(shard, ObjectCatalog.TYPES, oid);
    }

    @Override
    public void notice(Diagnostic notice) {
        if (!fromParsing.contains(List.of(notice.sqlState(), notice.message()))) {
            send(notice);
        }
    }

    @Override
    public void noticeOfParsing(Diagnostic notice) {
        fromParsing.add(List.of(notice.sqlState(), notice.message()));
        send(notice);
    }

    private void send(Diagnostic notice) {
        parts().block().noteUnrepeatableWork();
        client.notice(notice);
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        parts().notifications().heardOnConnection((BackendMessage.NotificationResponse)
                BackendMessage.read(buffer.slice(offset, length), UTF_8));
    }

    @Override
    public void stateLost(Diagnostic cause) {
        client.terminate(cause);
    }

    private Parts parts() {
        return requireNonNull(parts);
    }
}
