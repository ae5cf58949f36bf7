package dev.neki.topology.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import io.etcd.jetcd.KeyValue;
import io.etcd.jetcd.Watch;
import io.etcd.jetcd.kv.GetResponse;
import io.etcd.jetcd.op.Cmp;
import io.etcd.jetcd.op.CmpTarget;
import io.etcd.jetcd.op.Op;
import io.etcd.jetcd.options.GetOption;
import io.etcd.jetcd.options.PutOption;
import io.etcd.jetcd.options.WatchOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The keys under one prefix of an etcd cluster, with a copy in memory that outlasts an outage. It needs {@code
 * jetcd-core}, which is an optional dependency. Any thread may call it.
 *
 * <p>A watch only says when to read all keys again, and starts from the revision of the last read. So no event can be
 * missed, and neither a compaction nor a restore of etcd needs any more care.
 */
public final class Etcd implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Etcd.class.getName());
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration RETRY = Duration.ofSeconds(1);

    /** A watch may die without a word, so the keys are read this often anyway. */
    private static final Duration REREAD = Duration.ofSeconds(10);

    /** The default of etcd's {@code --max-request-bytes}. */
    private static final int DEFAULT_REQUEST_LIMIT = 1536 * 1024;

    private static final int ALWAYS_FITS = 16 * 1024;

    /** What etcd says of a request over its limit, and what its gRPC server says of one far over it. */
    private static final Pattern TOO_LARGE = Pattern.compile("request is too large|message larger than max");

    private final Supplier<Client> clients;
    private final String prefix;
    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private final Semaphore news = new Semaphore(0);
    private final Thread follower =
            Thread.ofPlatform().daemon().name("neki-etcd").unstarted(this::follow);
    private volatile Client client;
    private volatile Map<String, String> values = Map.of();
    private volatile long revision;
    private volatile @Nullable UncheckedIOException outage;
    private volatile boolean closed;

    private Etcd(Supplier<Client> clients, String prefix) {
        this.clients = clients;
        this.prefix = prefix + "/";
        this.client = clients.get();
    }

    /**
     * Reads the keys, or throws an {@code UncheckedIOException}, and follows them from then on.
     *
     * @param clients gives a new client after each failure, which so has a new login and no back-off
     */
    public static Etcd open(Supplier<Client> clients, String prefix) {
        return open(clients, prefix, null);
    }

    /** Does the same, but if it cannot read the keys it starts as in an outage, from their last {@link #values}. */
    public static Etcd open(Supplier<Client> clients, String prefix, @Nullable Map<String, String> lastValues) {
        Etcd etcd = new Etcd(clients, prefix);
        try {
            etcd.readAll();
        } catch (RuntimeException failure) {
            if (lastValues == null || !(failure instanceof UncheckedIOException down)) {
                etcd.client.close();
                throw failure;
            }
            etcd.values = Map.copyOf(lastValues);
            etcd.noteOutage(down);
        }
        etcd.follower.start();
        return etcd;
    }

    /** Returns the keys, without the prefix, and their values as they were last read. It does not block. */
    public Map<String, String> values() {
        return values;
    }

    /** Whether the last attempt to read has succeeded. */
    public boolean isReachable() {
        return outage == null;
    }

    /** Has a listener called soon and after every later read, on a thread of this object. It may change keys. */
    public TopologyStore.Watch listen(Runnable listener) {
        AtomicBoolean open = new AtomicBoolean(true);
        Runnable guarded = () -> {
            synchronized (open) {
                if (open.get()) {
                    listener.run();
                }
            }
        };
        listeners.add(guarded);
        refresh();
        return () -> {
            listeners.remove(guarded);
            synchronized (open) {
                open.set(false);
            }
        };
    }

    /** Has the keys read, and the listeners called, soon. */
    public void refresh() {
        news.release();
    }

    /**
     * Changes a key by compare-and-swap, and tells whether it did. During a known outage it throws at once.
     *
     * @param change takes the value or null, and gives the new one or null to leave it; it may be called again
     */
    public boolean update(String key, Function<@Nullable String, @Nullable String> change) {
        UncheckedIOException known = outage;
        if (known != null) {
            throw new UncheckedIOException(known.getMessage(), requireNonNull(known.getCause()));
        }
        ByteSequence name = bytes(prefix + key);
        while (true) {
            List<KeyValue> found = await(client.getKVClient().get(name)).getKvs();
            String wanted = change.apply(
                    found.isEmpty() ? null : found.getFirst().getValue().toString(UTF_8));
            if (wanted == null) {
                return false;
            }
            Cmp unchanged = new Cmp(
                    name,
                    Cmp.Op.EQUAL,
                    CmpTarget.modRevision(found.isEmpty() ? 0 : found.getFirst().getModRevision()));
            if (await(client.getKVClient()
                            .txn()
                            .If(unchanged)
                            .Then(Op.put(name, bytes(wanted), PutOption.DEFAULT))
                            .commit())
                    .isSucceeded()) {
                return true;
            }
        }
    }

    /**
     * Tells whether etcd would take this value, and changes nothing. Its limit is a setting of its own, so it is sent a
     * write under a condition that never holds. During an outage, the limit is taken to be etcd's default.
     */
    public boolean hasRoomFor(String key, String value) {
        ByteSequence name = bytes(prefix + key);
        ByteSequence content = bytes(value);
        try {
            if (content.size() > ALWAYS_FITS && isReachable()) {
                await(client.getKVClient()
                        .txn()
                        .If(new Cmp(name, Cmp.Op.LESS, CmpTarget.version(0)))
                        .Then(Op.put(name, content, PutOption.DEFAULT))
                        .commit());
                return true;
            }
        } catch (UncheckedIOException failure) {
            if (TOO_LARGE.matcher(String.valueOf(failure.getMessage())).find()) {
                return false;
            }
        }
        return content.size() + name.size() + ALWAYS_FITS <= DEFAULT_REQUEST_LIMIT;
    }

    /** Removes a key, and tells whether it was there. */
    public boolean delete(String key) {
        return await(client.getKVClient().delete(bytes(prefix + key))).getDeleted() > 0;
    }

    @Override
    public void close() {
        closed = true;
        follower.interrupt();
    }

    private void follow() {
        try {
            while (!closed) {
                try {
                    awaitNews();
                    readAll();
                    if (outage != null) {
                        LOG.log(System.Logger.Level.INFO, "etcd answers again");
                    }
                    outage = null;
                    listeners.forEach(this::tell);
                } catch (UncheckedIOException failure) {
                    reconnect(failure);
                }
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        } finally {
            client.close();
        }
    }

    private void awaitNews() throws InterruptedException {
        if (outage == null) {
            Executor afterPause = CompletableFuture.delayedExecutor(RETRY.toMillis(), TimeUnit.MILLISECONDS);
            WatchOption later = WatchOption.builder()
                    .isPrefix(true)
                    .withRevision(revision + 1)
                    .build();
            try (Watch.Watcher watcher = client.getWatchClient()
                    .watch(bytes(prefix), later, event -> refresh(), error -> afterPause.execute(this::refresh))) {
                news.tryAcquire(REREAD.toMillis(), TimeUnit.MILLISECONDS);
            }
        }
        news.drainPermits();
    }

    private void noteOutage(UncheckedIOException failure) {
        if (outage == null && !closed) {
            LOG.log(System.Logger.Level.WARNING, "{0}; going on with what it last held", failure.getMessage());
        }
        outage = failure;
    }

    private void reconnect(UncheckedIOException failure) throws InterruptedException {
        noteOutage(failure);
        Thread.sleep(RETRY);
        try {
            Client old = client;
            client = clients.get();
            old.close();
        } catch (RuntimeException unmade) {
            LOG.log(System.Logger.Level.WARNING, "cannot make a new client for etcd: {0}", unmade.getMessage());
        }
    }

    private void tell(Runnable listener) {
        try {
            listener.run();
        } catch (RuntimeException failure) {
            if (!closed) {
                LOG.log(System.Logger.Level.WARNING, "cannot act on what etcd holds: {0}", failure.getMessage());
            }
        }
    }

    private void readAll() {
        GetResponse response = await(client.getKVClient()
                .get(bytes(prefix), GetOption.builder().isPrefix(true).build()));
        Map<String, String> read = new TreeMap<>();
        response.getKvs()
                .forEach(entry -> read.put(
                        entry.getKey().toString(UTF_8).substring(prefix.length()),
                        entry.getValue().toString(UTF_8)));
        values = Collections.unmodifiableMap(read);
        revision = response.getHeader().getRevision();
    }

    private static <T> T await(CompletableFuture<T> call) {
        try {
            return call.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException failure) {
            Throwable root = failure;
            while (root.getCause() != null) {
                root = root.getCause();
            }
            throw unusable(String.valueOf(root.getMessage()), failure);
        } catch (TimeoutException late) {
            throw unusable("no answer in " + TIMEOUT.toSeconds() + " s", late);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
            throw unusable("interrupted", closing);
        }
    }

    private static UncheckedIOException unusable(String reason, Exception cause) {
        return new UncheckedIOException("cannot use etcd: " + reason, new IOException(cause));
    }

    private static ByteSequence bytes(String text) {
        return ByteSequence.from(text, UTF_8);
    }
}
