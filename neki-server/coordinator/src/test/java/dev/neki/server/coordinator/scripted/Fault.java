package dev.neki.server.coordinator.scripted;

import dev.neki.pgwire.Diagnostic;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Something that goes wrong, once, at the next statement that matches. */
public final class Fault {
    enum Kind {
        ERROR,
        DISCONNECT_BEFORE,
        DISCONNECT_AFTER,
        CRASH_BEFORE,
        CRASH_AFTER,
        HANG
    }

    final Predicate<ReceivedStatement> matches;
    final boolean atBind;
    final Kind kind;
    final Diagnostic error;
    final CompletableFuture<Void> reached = new CompletableFuture<>();
    final CompletableFuture<Void> released = new CompletableFuture<>();

    Fault(Predicate<ReceivedStatement> matches, boolean atBind, Kind kind, Diagnostic error) {
        this.matches = matches;
        this.atBind = atBind;
        this.kind = kind;
        this.error = error;
    }

    public boolean wasReached() {
        return reached.isDone();
    }

    /** Blocks until a statement has run into the fault. */
    public void awaitReached() {
        reached.orTimeout(ScriptedCluster.TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
    }

    /** Lets a statement that hangs go on. */
    public void release() {
        released.complete(null);
    }
}
