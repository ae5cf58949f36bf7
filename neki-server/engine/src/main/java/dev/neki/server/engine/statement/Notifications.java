package dev.neki.server.engine.statement;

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
import dev.neki.server.engine.notification.SharedListener;
import dev.neki.server.engine.notification.Signatures;
import dev.neki.server.engine.notification.Subscriber;
import io.netty.channel.EventLoop;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A session's LISTEN and NOTIFY. The router's {@link SharedListener} listens for it, so it keeps no connection.
 *
 * <p>Code on the shard may LISTEN and UNLISTEN too. The session's channels are then lent to its own connection for the
 * transaction, and taken back with the code's changes after the commit.
 */
final class Notifications implements Subscriber {
    private static final int MAX_CHANNELS = 10_000;
    private static final Mark NONE = new Mark(Set.of(), false);

    private final Session session;
    private final EventLoop loop;
    private Mark committed = NONE;
    private Mark now = NONE;
    private boolean behind;
    private volatile Set<String> subscribed = Set.of();

    /**
     * The state at a savepoint.
     *
     * @param channels those that a commit would leave, but for what code has done
     * @param lent whether the session's connection has them
     */
    record Mark(Set<String> channels, boolean lent) {}

    Notifications(Session session, EventLoop loop) {
        this.session = session;
        this.loop = loop;
    }

    Set<String> channels() {
        return committed.channels();
    }

    void listen(String channel) {
        if (now.channels().size() >= MAX_CHANNELS && !now.channels().contains(channel)) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "a client may listen on at most " + MAX_CHANNELS + " channels");
        }
        change(Sets.union(now.channels(), Set.of(channel)), "LISTEN " + Quoting.identifier(channel));
    }

    /** Stops listening on a channel, or with null on all. */
    void unlisten(@Nullable String channel) {
        if (channel == null) {
            change(Set.of(), "UNLISTEN *");
        } else {
            change(Sets.difference(now.channels(), Set.of(channel)), "UNLISTEN " + Quoting.identifier(channel));
        }
    }

    private void change(Set<String> channels, String sql) {
        if (now.lent()) {
            onConnection(script(sql).with(Trait.WRITES).with(Trait.NO_SNAPSHOT));
        }
        now = new Mark(ImmutableSet.copyOf(channels), now.lent());
    }

    /** Comes before code that may change the session. The condition tells whether it may LISTEN or UNLISTEN. */
    void lendIf(BooleanSupplier condition) {
        if (now.channels().isEmpty()) {
            now = new Mark(Set.of(), true);
        } else if (!now.lent() && condition.getAsBoolean()) {
            String listen = now.channels().stream()
                    .map(channel -> "LISTEN " + Quoting.identifier(channel))
                    .collect(joining("; "));
            onConnection(script(listen).with(Trait.WRITES));
            now = new Mark(now.channels(), true);
        }
    }

    /** Comes before anything that may send a notification. */
    void sign() {
        session.transaction().writeFirst(session.authoritative(), Signatures.opening(processId()));
        session.transaction().hook(Closing.class, Closing::new);
    }

    private final class Closing implements TransactionHook {
        @Override
        public void beforeCommit() {
            onConnection(script(Signatures.CLOSING).with(Trait.WRITES).with(Trait.NO_SNAPSHOT));
        }
    }

    /** Takes note of a statement, whose client must have all earlier notifications when its transaction is over. */
    void noteStatement() {
        behind = !committed.channels().isEmpty();
    }

    Mark mark() {
        return now;
    }

    void rollBackTo(Mark mark) {
        now = mark;
    }

    /** Takes note that the shards have rolled back a statement that will run again. */
    void restartTransaction() {
        if (now.lent()) {
            now = new Mark(now.channels(), false);
        }
    }

    /** Whether the transaction's end has nothing to do here. */
    @SuppressWarnings("ReferenceEquality") // Most transactions change nothing, and then cost nothing here.
    boolean isSettled() {
        return !behind && now == committed;
    }

    /** Listening starts before the commit, so that the transaction's own notifications are heard. */
    void beforeCommit() {
        if (!isSettled()) {
            subscribe(now.channels());
        }
    }

    /** Follows the transaction's end on every shard. It blocks unless all is settled and no code has run. */
    void endTransaction(boolean commit) {
        if (isSettled() && !session.held().listens()) {
            return;
        }
        Set<String> channels = commit ? now.channels() : committed.channels();
        try {
            if (session.held().listens() || (commit && now.lent() && !channels.isEmpty())) {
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
        committed = channels.isEmpty() ? NONE : new Mark(channels, false);
        now = committed;
        behind = false;
    }

    /** Stops listening, at the session's end. */
    void close() {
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
            session.held().recheckAtCommit();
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
            loop.execute(() -> session.client().dropNotifications(dropped));
            listener().unsubscribe(this, dropped);
        }
    }

    @Override
    public void notified(NotificationResponse notification) {
        loop.execute(() -> {
            if (subscribed.contains(notification.channel())) {
                session.client().notification(notification);
            }
        });
    }

    /** Takes what the session's own connection hears. Only a commit that both listens and notifies needs that. */
    void heardOnConnection(NotificationResponse notification) {
        if (notification.processId() == session.held().backend() && !subscribed.contains(notification.channel())) {
            session.client()
                    .notification(
                            new NotificationResponse(processId(), notification.channel(), notification.payload()));
        }
    }

    @Override
    public void lost(Diagnostic cause) {
        session.stateLost(cause);
    }

    private SharedListener listener() {
        return session.services().listeners().of(session.database());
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
