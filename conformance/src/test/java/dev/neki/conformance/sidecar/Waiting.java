package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.sidecar.Failures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Waits for futures, with a deadline that only a hang reaches. */
final class Waiting {
    private static final Duration DEADLINE = Duration.ofSeconds(60);

    private Waiting() {}

    static <T> T result(CompletableFuture<T> future) {
        return future.copy().orTimeout(DEADLINE.toSeconds(), TimeUnit.SECONDS).join();
    }

    /** Returns the SQLSTATE with which a future fails, or {@code ok}. */
    static String state(CompletableFuture<?> future) {
        return result(future.handle((value, failure) ->
                failure == null ? "ok" : Failures.of(failure).sqlState()));
    }

    /** Gives futures the time to complete, and asserts that they have not. */
    static void assertPending(CompletableFuture<?>... futures) {
        result(new CompletableFuture<>().completeOnTimeout("waited", 150, TimeUnit.MILLISECONDS));
        assertThat(futures).noneMatch(CompletableFuture::isDone);
    }
}
