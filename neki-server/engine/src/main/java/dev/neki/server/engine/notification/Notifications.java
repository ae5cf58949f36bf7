package dev.neki.server.engine.notification;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage.NotificationResponse;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.pinning.PinnedConnections;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.transactionblock.TransactionalState;
import io.netty.channel.EventLoop;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A session's LISTEN and NOTIFY. The router's {@link SharedListener} listens for it, so it keeps no connection.
 *
 * <p>Code on the shard may LISTEN and UNLISTEN too. The session's channels are then lent to its own connection for the
 * transaction, and taken back with the code's changes after the commit.
 */
public final class Notifications implements Subscriber, TransactionalState {
    private static final int MAX_CHANNELS = 10_000;
    private static final Channels NONE = new Channels(Set.of(), false);

    private final SessionShards session;
    private final TransactionBlock block;
    private final PinnedConnections pins;
    private final SharedListeners listeners;
    private final NotificationSink client;
    private final EventLoop loop;
    private Channels committed = NONE;
    private Channels now = NONE;
    private boolean behind;
    private volatile Set<String> subscribed = Set.of();

    /**
     * The state at one moment of a transaction.
     *
     * @param channels those that a commit would leave, but for what code has done
     * @param lent whether the session's connection has them
     */
    private record Channels(Set<String> channels, boolean lent) {}

    public Notifications(
            SessionShards session,
            TransactionBlock block,
            PinnedConnections pins,
            SharedListeners listeners,
            NotificationSink client,
            EventLoop loop) {
        this.session = session;
        this.block = block;
        this.pins = pins;
        this.listeners = listeners;
        this.client = client;
        this.loop = loop;
    }

    /** Returns the channels on which the session listens. */
    public Set<String> channels() {
        return committed.channels();
    }

    public void listen(String channel) {
        if (now.channels().size() >= MAX_CHANNELS && !now.channels().contains(channel)) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "a client may listen on at most " + MAX_CHANNELS + " channels");
        }
        change(Sets.union(now.channels(), Set.of(channel)), "LISTEN " + Quoting.identifier(channel));
    }

    /** Stops listening on a channel, or with null on all. */
    public void unlisten(@Nullable String channel) {
        keepEarlier();
        if (channel == null) {
            change(Set.of(), "UNLISTEN *");
        } else {
            change(Sets.difference(now.channels(), Set.of(channel)), "UNLISTEN " + Quoting.identifier(channel));
        }
    }

    /**
     * Comes before a statement that may stop listening. Postgres would by now have sent what was committed before the
     * transaction began, where the shared listener may still have some of it on its way.
     */
    private void keepEarlier() {
        if (block.isImplicit() && !committed.channels().isEmpty()) {
            listener().catchUp();
            loop.submit(client::keepNotifications).syncUninterruptibly();
        }
    }

    private void change(Set<String> channels, String sql) {
        if (now.lent()) {
            onConnection(script(sql).with(Trait.WRITES).with(Trait.NO_SNAPSHOT));
        }
        now = new Channels(ImmutableSet.copyOf(channels), now.lent());
    }

    /**
     * Comes before code that may change the session. If that may LISTEN or UNLISTEN, the session's own connection first listens
     * on the session's channels, so that the code finds them there.
     */
    public void beforeCode(boolean mayListen) {
        if (now.channels().isEmpty()) {
            now = new Channels(Set.of(), true);
        } else if (!now.lent() && mayListen) {
            keepEarlier();
            String listen = now.channels().stream()
                    .map(channel -> "LISTEN " + Quoting.identifier(channel))
                    .collect(joining("; "));
            onConnection(script(listen).with(Trait.WRITES));
            now = new Channels(now.channels(), true);
        }
    }

    /** Marks the transaction's notifications as this session's, since Postgres would name the pooled connection as their sender. */
    public void sign() {
        session.transaction().writeFirst(session.authoritative(), Signatures.opening(processId()));
        session.transaction().hook(Closing.class, Closing::new);
    }

    private final class Closing implements TransactionHook {
        @Override
        public void beforeCommit() {
            onConnection(script(Signatures.CLOSING).with(Trait.WRITES).with(Trait.NO_SNAPSHOT));
        }
    }

    /** As in Postgres, a client has all notifications from before its statement by the time that its transaction ends. */
    @Override
    public void onStatement() {
        behind = !committed.channels().isEmpty();
    }

    @Override
    public Mark mark() {
        Channels saved = now;
        return () -> now = saved;
    }

    @Override
    public void afterRestart() {
        if (now.lent()) {
            now = new Channels(now.channels(), false);
        }
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Most transactions change nothing, and then cost nothing here.
    public boolean endsAtOnce() {
        return !behind && now == committed;
    }

    /** Listening starts before the commit, so that the transaction's own notifications are heard. */
    @Override
    public void beforeCommit() {
        if (!endsAtOnce()) {
            subscribe(now.channels());
        }
    }

    /** Takes over what the transaction and its code have done to the channels, and waits for its own notifications. */
    @Override
    public void afterEnd(boolean commit) {
        if (endsAtOnce() && !pins.listens()) {
            return;
        }
        Set<String> channels = commit ? now.channels() : committed.channels();
        try {
            if (pins.listens() || (commit && now.lent() && !channels.isEmpty())) {
                channels = now.lent()
                        ? takeBack()
                        : Sets.union(channels, takeBack()).immutableCopy();
                subscribe(channels);
            }
            keepOnly(channels);
            if (!channels.isEmpty()) {
                listener().catchUp();
            }
        } catch (PostgresException failure) {
            lost(failure.diagnostic());
        }
        committed = channels.isEmpty() ? NONE : new Channels(channels, false);
        now = committed;
        behind = false;
    }

    /** Stops listening, at the session's end. */
    public void close() {
        try {
            keepOnly(Set.of());
        } catch (PostgresException failure) {
            lost(failure.diagnostic());
        }
    }

    private Set<String> takeBack() {
        try {
            ShardResult listening = onConnection(script("SELECT pg_catalog.pg_listening_channels(); UNLISTEN *")
                    .with(Trait.WRITES)
                    .with(Trait.NO_SNAPSHOT));
            pins.recheckAtCommit();
            session.transaction().commit();
            return listening.text().stream()
                    .map(row -> requireNonNull(row.getFirst()))
                    .collect(ImmutableSet.toImmutableSet());
        } finally {
            session.transaction().rollBack();
        }
    }

    private void subscribe(Set<String> channels) {
        Set<String> added = Sets.difference(channels, subscribed).immutableCopy();
        if (!added.isEmpty()) {
            subscribed = Sets.union(subscribed, added).immutableCopy();
            listener().subscribe(this, added);
        }
    }

    private void keepOnly(Set<String> channels) {
        Set<String> dropped = Sets.difference(subscribed, channels).immutableCopy();
        if (!dropped.isEmpty()) {
            subscribed = channels;
            loop.execute(() -> client.dropNotifications(dropped));
            listener().unsubscribe(this, dropped);
        }
    }

    @Override
    public void notified(NotificationResponse notification) {
        loop.execute(() -> {
            if (subscribed.contains(notification.channel())) {
                client.notification(notification);
            }
        });
    }

    /** Takes what the session's own connection hears. Only a commit that both listens and notifies needs that. */
    public void heardOnConnection(NotificationResponse notification) {
        if (notification.processId() == pins.backend() && !subscribed.contains(notification.channel())) {
            client.notification(new NotificationResponse(processId(), notification.channel(), notification.payload()));
        }
    }

    @Override
    public void lost(Diagnostic cause) {
        client.terminate(cause);
    }

    private SharedListener listener() {
        return listeners.of(session.database());
    }

    private int processId() {
        return Client.processId(session.transaction().owner());
    }

    private ShardCall script(String sql) {
        return ShardCall.script(session.authoritative(), sql);
    }

    private ShardResult onConnection(ShardCall call) {
        return session.ownCalls().run(call);
    }
}
