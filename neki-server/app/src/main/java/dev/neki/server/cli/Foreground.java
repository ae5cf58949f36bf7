package dev.neki.server.cli;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Keeps something running until SIGINT or SIGTERM, and holds the JVM open until it has been closed. */
final class Foreground {
    private Foreground() {}

    /** Starts a service, prints what it has to say and then {@code ready}, and waits for the signal. */
    static <T extends AutoCloseable> void run(Supplier<T> start, Consumer<T> announce) throws Exception {
        CompletableFuture<Void> signalled = new CompletableFuture<>();
        CompletableFuture<Boolean> stoppedOnRequest = new CompletableFuture<>();
        Thread hook = new Thread(() -> {
            signalled.complete(null);
            if (stoppedOnRequest.join()) {
                // This is how a server is meant to end, so the status is not the signal's.
                Runtime.getRuntime().halt(0);
            }
        });
        try {
            Runtime.getRuntime().addShutdownHook(hook);
        } catch (IllegalStateException alreadySignalled) {
            return;
        }
        try (T service = start.get()) {
            announce.accept(service);
            System.out.println("ready");
            signalled.join();
        } catch (IllegalStateException failure) {
            // A JVM that is shutting down refuses some of what a start needs, such as a library's own hook.
            if (!signalled.isDone()) {
                throw failure;
            }
        } finally {
            stoppedOnRequest.complete(signalled.isDone());
        }
    }
}
