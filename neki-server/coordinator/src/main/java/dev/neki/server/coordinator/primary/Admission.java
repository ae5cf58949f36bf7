package dev.neki.server.coordinator.primary;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.ServerState;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where one server stands with the {@link ServerCheck}. Any thread may call it. */
final class Admission {
    private static final Duration FIRST_RETRY = Duration.ofMillis(50);
    private static final Duration LAST_RETRY = Duration.ofSeconds(2);

    private volatile boolean admitted;
    private volatile @Nullable Diagnostic refusal;
    private @Nullable Subject current;
    private @Nullable Subject passed;
    private @Nullable CompletableFuture<Void> running;
    private boolean doubted;
    private long retryNanos;
    private long endedAt;

    /** What a verdict is about: one Postgres, either as a standby or as the primary of one timeline. */
    private record Subject(long system, long primaryOf) {
        static Subject of(ServerState state) {
            return new Subject(state.system(), state.standby() ? 0 : state.timeline());
        }
    }

    boolean isAdmitted() {
        return admitted;
    }

    @Nullable
    Diagnostic refusal() {
        return refusal;
    }

    /** Takes a probe's answer. A verdict on what the server was before no longer counts. */
    synchronized void observe(ServerState state) {
        if (!Subject.of(state).equals(current)) {
            current = Subject.of(state);
            admitted = current.equals(passed);
            refusal = null;
            retryNanos = 0;
        }
    }

    /** Has the server checked again. If it is admitted, it stays so meanwhile. */
    synchronized void doubt() {
        doubted = true;
    }

    synchronized boolean isDue() {
        return running == null
                && (doubted || !admitted)
                && (retryNanos == 0 || System.nanoTime() - endedAt > retryNanos);
    }

    /**
     * Joins the check that is running, or starts one.
     *
     * @param check gives the state in which the server has passed
     */
    synchronized CompletableFuture<Void> join(Supplier<ServerState> check, Runnable afterVerdict) {
        if (running == null) {
            doubted = false;
            running = CompletableFuture.runAsync(
                    () -> {
                        try {
                            pass(check.get());
                        } catch (RuntimeException failure) {
                            fail(Failures.of(failure));
                            throw failure;
                        } finally {
                            afterVerdict.run();
                        }
                    },
                    Thread::startVirtualThread);
        }
        return running.copy();
    }

    private synchronized void pass(ServerState state) {
        running = null;
        passed = Subject.of(state);
        admitted = passed.equals(current);
        refusal = null;
        retryNanos = 0;
    }

    private synchronized void fail(Diagnostic cause) {
        running = null;
        doubted = true;
        endedAt = System.nanoTime();
        retryNanos = Math.clamp(2 * retryNanos, FIRST_RETRY.toNanos(), LAST_RETRY.toNanos());
        if (cause.sqlState().equals(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE)) {
            passed = null;
            admitted = false;
            refusal = cause;
        }
    }
}
