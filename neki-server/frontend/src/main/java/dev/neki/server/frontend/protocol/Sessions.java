package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.replication.WalSender;
import dev.neki.server.engine.session.Engine;
import io.netty.channel.Channel;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** A router's client sessions. */
public final class Sessions {
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Real process ids are lower, so that the two kinds are never taken for each other. */
    private static final int FIRST_PROCESS_ID = 1 << 23;

    /** How long a commit that has begun may go on once its session has been ended. */
    private static final Duration LAST_COMMITS = Duration.ofSeconds(5);

    private static final Duration DRAIN_POLL = Duration.ofMillis(50);

    private final Engine engine;
    private final WalSender.Factory walSenders;
    private final long router = RANDOM.nextInt(1, Integer.MAX_VALUE);
    private final Map<Integer, ClientConnection> byProcessId = new ConcurrentHashMap<>();

    public Sessions(Engine engine, WalSender.Factory walSenders) {
        this.walSenders = walSenders;
        this.engine = engine;
    }

    /** Takes over a channel on its event loop, just after AuthenticationOk. Its pipeline has a FrontendDecoder. */
    public void accept(Channel channel, ClientLogin login) {
        byte[] key = new byte[login.version().equals(ProtocolVersion.V3_0) ? 4 : 32];
        RANDOM.nextBytes(key);
        while (true) {
            int processId = RANDOM.nextInt(FIRST_PROCESS_ID, Integer.MAX_VALUE);
            ClientConnection connection = new ClientConnection(channel, Bytes.wrap(key));
            if (byProcessId.putIfAbsent(processId, connection) == null) {
                connection.start(
                        engine,
                        walSenders,
                        login,
                        processId,
                        router << 32 | processId,
                        () -> byProcessId.remove(processId));
                return;
            }
        }
    }

    /** Cancels what a session is running, if the key is its own. */
    public void cancel(int processId, Bytes key) {
        ClientConnection connection = byProcessId.get(processId);
        if (connection != null && MessageDigest.isEqual(connection.cancelKey().array(), key.array())) {
            connection.cancel();
        }
    }

    public int count() {
        return byProcessId.size();
    }

    /** Ends each session when it is next outside a transaction, or else when the time is up, and waits for them. */
    public void drain(Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (count() > 0 && System.nanoTime() - deadline < LAST_COMMITS.toNanos()) {
            boolean late = System.nanoTime() - deadline >= 0;
            byProcessId.values().forEach(connection -> connection.drain(late));
            LockSupport.parkNanos(DRAIN_POLL.toNanos());
        }
    }

    /** Returns the transaction of each session. */
    public List<Transaction> transactions() {
        return byProcessId.values().stream()
                .flatMap(connection -> connection.transaction().stream())
                .toList();
    }
}
