package dev.neki.server.engine.foreign;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.InstalledConnectors;
import dev.neki.sidecar.connector.Source;
import dev.neki.sidecar.connector.grpc.RemoteConnector;
import dev.neki.sidecar.grpc.MutualTls;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A router's connectors: those on its class path, and handles on those that a server's option {@code connector} names. */
public final class Connectors implements AutoCloseable {
    /** The server's option that lists the addresses of connector processes. */
    public static final String ADDRESSES = "connector";

    private static final int MIN_ATTEMPTS = 3;
    private static final Duration PAUSE = Duration.ofMillis(200);

    /** How often a waiting statement looks whether it was cancelled. */
    static final long POLL_MILLIS = 50;

    private final Connector installed;
    private final @Nullable MutualTls tls;
    private final Map<URI, RemoteConnector> remote = new ConcurrentHashMap<>();
    private final AtomicInteger turn = new AtomicInteger();

    /** Drivers block in native code and in monitors, which would hold up the carriers of virtual threads. */
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().daemon().name("connector-", 1).factory());

    /**
     * Makes the connectors, which load nothing until they are used.
     *
     * @param directories those under which files may be read
     * @param tls the certificate that connector processes see, and theirs
     */
    public Connectors(List<Path> directories, @Nullable MutualTls tls) {
        this.installed = new InstalledConnectors(directories);
        this.tls = tls;
    }

    /** Makes a call on another thread, again if the source cannot be reached, and waits unless the statement is cancelled. */
    public <T> T call(Source source, ExecutionContext context, BiFunction<Connector, Cancellation, T> work) {
        Cancellation cancellation = new Cancellation();
        Future<T> result = threads.submit(
                () -> attempt(source, cancellation, () -> true, connector -> work.apply(connector, cancellation)));
        try {
            while (true) {
                try {
                    return result.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException running) {
                    context.checkCanceled();
                }
            }
        } catch (ExecutionException failure) {
            throw toPostgres(requireNonNull(failure.getCause()), source);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new PostgresException(SqlState.QUERY_CANCELED, "the statement was interrupted");
        } finally {
            if (!result.isDone()) {
                cancellation.cancel();
            }
        }
    }

    /** Runs work on a thread that may block. */
    void execute(Runnable work) {
        threads.execute(work);
    }

    /** Runs work with one of the source's connectors, and with the next if that is out of reach and it may repeat. */
    <T> T attempt(Source source, Cancellation cancellation, BooleanSupplier mayRepeat, Function<Connector, T> work) {
        List<Connector> choices = choices(source);
        int first = Math.floorMod(turn.getAndIncrement(), choices.size());
        for (int attempt = 1; ; attempt++) {
            cancellation.check();
            try {
                return work.apply(choices.get((first + attempt) % choices.size()));
            } catch (ConnectorException failure) {
                if (!failure.sqlState().equals(ConnectorException.UNREACHABLE)
                        || attempt >= Math.max(MIN_ATTEMPTS, choices.size())
                        || !mayRepeat.getAsBoolean()) {
                    throw failure;
                }
                LockSupport.parkNanos(attempt < choices.size() ? 0 : PAUSE.toNanos());
            }
        }
    }

    /** Returns a call's failure as the client gets it. */
    static PostgresException toPostgres(Throwable failure, Source source) {
        if (failure instanceof PostgresException own) {
            return own;
        }
        ConnectorException told = ConnectorException.of(failure, source);
        return Diagnostic.error(told.sqlState(), String.valueOf(told.getMessage()))
                .withHint(told.hint())
                .toException();
    }

    private List<Connector> choices(Source source) {
        String addresses = source.options().get(ADDRESSES);
        if (addresses == null) {
            return List.of(installed);
        }
        MutualTls credentials = tls;
        if (credentials == null) {
            throw ConnectorException.invalidOption(
                    "this router has no certificate for connector processes",
                    "Set federation.tls in its configuration.");
        }
        try {
            return Arrays.stream(addresses.split(",", -1))
                    .map(Connectors::address)
                    .<Connector>map(address -> remote.computeIfAbsent(
                            address, unused -> new RemoteConnector(address.getHost(), address.getPort(), credentials)))
                    .toList();
        } catch (IllegalArgumentException malformed) {
            throw ConnectorException.invalidOption(
                    "option \"connector\" is not valid", "Give host:port, or several with commas between.");
        }
    }

    private static URI address(String text) {
        URI address = URI.create("//" + text.strip());
        if (!text.strip().equals(address.getHost() + ":" + address.getPort())
                || address.getPort() > Character.MAX_VALUE) {
            throw new IllegalArgumentException();
        }
        return address;
    }

    @Override
    public void close() {
        threads.shutdown();
        remote.values().forEach(RemoteConnector::close);
    }
}
