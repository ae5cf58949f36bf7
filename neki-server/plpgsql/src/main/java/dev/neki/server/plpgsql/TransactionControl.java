package dev.neki.server.plpgsql;

import dev.neki.parser.plpgsql.Step;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides whether one run of a body may COMMIT or ROLLBACK, and does so. */
final class TransactionControl {
    private static final String INVALID_TERMINATION = "2D000";

    private final RoutineHost host;
    private final boolean allowed;
    private final @Nullable TransactionControl caller;
    private int subtransactions;
    private int writingLoops;
    private boolean calling;

    TransactionControl(RoutineHost host, boolean allowed, @Nullable TransactionControl caller) {
        this.host = host;
        this.allowed = allowed;
        this.caller = caller;
    }

    void end(Step.EndTransaction step) {
        if (!allowed) {
            throw Errors.of(INVALID_TERMINATION, "invalid transaction termination");
        }
        if (subtransactions > 0) {
            throw Errors.of(
                    INVALID_TERMINATION,
                    "cannot " + (step.commit() ? "commit" : "roll back") + " while a subtransaction is active");
        }
        if (isInWritingLoop()) {
            throw Errors.of("55000", "cannot perform transaction commands inside a cursor loop that is not read-only");
        }
        host.endTransaction(step.commit(), step.chain());
    }

    /** Runs the steps of a block that has handlers. If they fail, all that they have done is undone. */
    <T> T inSubtransaction(Supplier<T> steps) {
        subtransactions++;
        try {
            return host.inSubtransaction(steps);
        } finally {
            subtransactions--;
        }
    }

    /** Runs a loop over the rows of a statement that is no query. */
    <T> T inWritingLoop(Supplier<T> loop) {
        writingLoops++;
        try {
            return loop.get();
        } finally {
            writingLoops--;
        }
    }

    /** Runs a CALL or a DO that the body spells out. Only those may end the transaction in its place. */
    <T> T inCall(Supplier<T> call) {
        calling = true;
        try {
            return call.get();
        } finally {
            calling = false;
        }
    }

    /** Whether the body runs where a COMMIT is allowed. */
    boolean mayEnd() {
        return allowed;
    }

    /** Whether the code that this body is calling now may end the transaction. */
    boolean passesOn() {
        return allowed && calling && subtransactions == 0;
    }

    private boolean isInWritingLoop() {
        return writingLoops > 0 || (caller != null && caller.isInWritingLoop());
    }
}
