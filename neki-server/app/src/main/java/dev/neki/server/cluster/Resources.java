package dev.neki.server.cluster;

import dev.neki.sidecar.Sockets;
import io.netty.channel.EventLoopGroup;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What has been started so far, to be closed in reverse. One failure to close does not keep the rest open. */
final class Resources implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Resources.class);

    private final Deque<AutoCloseable> open = new ArrayDeque<>();

    /** Runs a start, and closes what it has added if it fails. */
    static <T> T starting(Function<Resources, T> start) {
        Resources resources = new Resources();
        try {
            return start.apply(resources);
        } catch (RuntimeException | Error failure) {
            resources.close();
            throw failure;
        }
    }

    synchronized <T extends AutoCloseable> T add(T resource) {
        open.push(resource);
        return resource;
    }

    /** Adds a step to run when what was added after it has been closed. */
    void onClose(Runnable step) {
        AutoCloseable unused = add(step::run);
    }

    /** Starts event loops, by default one for each two processors: the rest are for operators and for Postgres. */
    EventLoopGroup eventLoops(@Nullable Integer threads) {
        EventLoopGroup loops = Sockets.newLoops(Objects.requireNonNullElse(
                threads, Math.ceilDiv(Runtime.getRuntime().availableProcessors(), 2)));
        onClose(() -> loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly());
        return loops;
    }

    @Override
    public synchronized void close() {
        while (!open.isEmpty()) {
            try {
                open.pop().close();
            } catch (Exception failure) {
                LOG.warn("something did not stop cleanly", failure);
            }
        }
    }
}
