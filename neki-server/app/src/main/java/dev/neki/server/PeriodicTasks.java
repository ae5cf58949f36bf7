package dev.neki.server;

import dev.neki.pgwire.PostgresException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a router's background work. A round that fails is logged, and the next tries again. */
final class PeriodicTasks implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicTasks.class);

    /** Enough that a task which waits for a shard delays no other. */
    private static final int THREADS = 8;

    private final ScheduledExecutorService executor = Executors.newScheduledThreadPool(
            THREADS, Thread.ofVirtual().name("neki-periodic").factory());

    void every(Duration pause, String what, Runnable work) {
        everyFor(pause, what, () -> List.of(work), Runnable::run);
    }

    <T> void everyFor(Duration pause, String what, Supplier<Collection<T>> subjects, Consumer<T> work) {
        Runnable round = () -> subjects.get().forEach(subject -> {
            try {
                work.accept(subject);
            } catch (PostgresException failure) {
                LOG.debug("cannot {}: {}", what, failure.getMessage());
            } catch (RuntimeException failure) {
                if (!executor.isShutdown()) {
                    LOG.error("cannot {}", what, failure);
                }
            }
        });
        var unused = executor.scheduleWithFixedDelay(round, 0, pause.toMillis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        executor.shutdown();
    }
}
