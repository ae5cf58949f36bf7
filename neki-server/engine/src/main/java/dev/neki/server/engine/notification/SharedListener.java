package dev.neki.server.engine.notification;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.BackendMessage.NotificationResponse;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.connection.DedicatedConnection;
import dev.neki.sidecar.Conversation;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Listens for all of a router's sessions in one database, on a connection that is open while any of them listens.
 *
 * <p>Postgres sends a connection what has been committed before it answers that connection's next query. So once a
 * query has been answered, the subscribers have been given all that was committed before it. Each method blocks.
 */
public final class SharedListener {
    private final Function<Conversation.Listener, DedicatedConnection> opener;
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable Line line;
    private volatile long asked;

    SharedListener(Function<Conversation.Listener, DedicatedConnection> opener) {
        this.opener = opener;
    }

    /** Adds channels. The subscriber gets what is committed after this returns, and nothing from before the call. */
    public void subscribe(Subscriber subscriber, Collection<String> channels) {
        locked(() -> {
            if (line != null && line.loss != null) {
                close(line);
            }
            Line open = line == null ? new Line() : line;
            line = open;
            try {
                open.add(subscriber, channels);
            } finally {
                if (open.subscribers.isEmpty()) {
                    close(open);
                }
            }
        });
    }

    /** Takes channels away. */
    public void unsubscribe(Subscriber subscriber, Collection<String> channels) {
        locked(() -> {
            if (line != null) {
                List<String> unheard = line.remove(subscriber, channels);
                if (line.subscribers.isEmpty() || line.loss != null) {
                    close(line);
                } else if (!unheard.isEmpty()) {
                    line.run(script("UNLISTEN", unheard));
                }
            }
        });
    }

    /** Returns when the subscribers have been given all that was committed before the call. Callers share a query. */
    public void catchUp() {
        long before = asked;
        locked(() -> {
            if (line != null && asked == before) {
                line.run("");
            }
        });
    }

    private void close(Line open) {
        line = null;
        open.connection.close();
    }

    private void locked(Runnable work) {
        lock.lock();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    private static String script(String command, Collection<String> channels) {
        return channels.stream()
                .map(channel -> command + " " + Quoting.identifier(channel))
                .collect(joining("; "));
    }

    /** One connection, and those who rely on it. */
    private final class Line implements Conversation.Listener {
        private final Map<String, Set<Subscriber>> subscribers = new ConcurrentHashMap<>();
        private final Signatures signatures = new Signatures();
        private final DedicatedConnection connection = opener.apply(this);
        private volatile @Nullable Diagnostic loss;

        void add(Subscriber subscriber, Collection<String> channels) {
            List<String> wanted = new ArrayList<>(channels);
            wanted.removeIf(subscribers::containsKey);
            wanted.add(Signatures.CHANNEL);
            run(script("LISTEN", wanted));
            for (String channel : channels) {
                subscribers
                        .computeIfAbsent(channel, absent -> ConcurrentHashMap.newKeySet())
                        .add(subscriber);
            }
            throwIfLost();
        }

        /** Returns the channels that nobody needs any longer. */
        List<String> remove(Subscriber subscriber, Collection<String> channels) {
            List<String> unheard = new ArrayList<>();
            for (String channel : channels) {
                Set<Subscriber> listening = subscribers.get(channel);
                if (listening != null && listening.remove(subscriber) && listening.isEmpty()) {
                    subscribers.remove(channel);
                    unheard.add(channel);
                }
            }
            unheard.remove(Signatures.CHANNEL);
            return unheard;
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // The lock is held.
        void run(String sql) {
            throwIfLost();
            asked++;
            try {
                connection.run(sql);
            } catch (PostgresException failure) {
                lost(failure.diagnostic());
                throw failure;
            }
        }

        private void throwIfLost() {
            Diagnostic cause = loss;
            if (cause != null) {
                throw cause.toException();
            }
        }

        @Override
        public void notification(ByteBuf buffer, int offset, int length) {
            NotificationResponse signed =
                    signatures.read((NotificationResponse) BackendMessage.read(buffer.slice(offset, length), UTF_8));
            if (signed != null) {
                subscribers.getOrDefault(signed.channel(), Set.of()).forEach(each -> each.notified(signed));
            }
        }

        @Override
        public void lost(Diagnostic cause) {
            loss = cause;
            subscribers.values().stream().flatMap(Set::stream).distinct().forEach(each -> each.lost(cause));
        }
    }
}
