package dev.neki.server.coordinator.connection;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets blocking code use the futures that sidecars return. */
public final class Futures {
    private static final Logger LOG = LoggerFactory.getLogger(Futures.class);

    private Futures() {}

    /** Lets a future run on with nobody to wait for it. A failure is only logged. */
    public static void detach(CompletableFuture<?> future) {
        future.exceptionally(failure -> {
            LOG.debug("a background step failed", failure);
            return null;
        });
    }

    /** Blocks until the future completes or the timeout passes, and tells whether it has completed, normally or not. */
    public static boolean endsWithin(CompletableFuture<?> future, Duration timeout) {
        return future.isDone()
                || future.handle((value, failure) -> true)
                        .completeOnTimeout(false, timeout.toNanos(), TimeUnit.NANOSECONDS)
                        .join();
    }

    /** Runs a step on an event loop, at once if this is its thread. */
    public static void runOn(EventLoop loop, Runnable step) {
        if (loop.inEventLoop()) {
            step.run();
        } else {
            loop.execute(step);
        }
    }

    /** Returns the cause of a future's failure, wrapped only if it is not a {@link RuntimeException}. */
    public static RuntimeException unwrap(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        return cause instanceof RuntimeException known ? known : new CompletionException(cause);
    }

    /** Blocks for the result, and throws an unchecked failure as itself. */
    public static <T> T await(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException failure) {
            throw unwrap(failure);
        }
    }
}
