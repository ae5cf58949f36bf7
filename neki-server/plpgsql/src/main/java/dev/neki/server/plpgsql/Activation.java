package dev.neki.server.plpgsql;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a body: its state besides the variables, and its way to the session. */
final class Activation implements RunningBody {
    private static final int STEPS_BETWEEN_YIELDS = 1024;

    private final RoutineHost host;
    private final Program program;
    private final @Nullable PgFunction routine;
    private final int collation;
    private final CallStack stack;
    private final Location location;
    private final TransactionControl transaction;
    private final Variable found = new Variable("found", SqlType.BOOLEAN);
    private final Results results;

    private long rowCount;
    private long steps;
    private @Nullable Diagnostic handled;

    /** Takes the routine, which is null for a DO block. */
    Activation(RoutineHost host, Program program, @Nullable Routine called) {
        PgFunction routine = called == null ? null : called.function();
        this.host = host;
        this.program = program;
        this.routine = routine;
        this.collation = called == null ? 0 : called.collation();
        this.stack = CallStack.of(host);
        // After DDL has failed, the catalog cannot be read until the rollback.
        Names names = host.names();
        this.location =
                new Location(program.source(), () -> routine == null ? "inline_code_block" : signature(routine, names));
        RunningBody caller = stack.innermost();
        this.transaction = new TransactionControl(
                host,
                (routine == null
                                || (routine.kind() == PgFunction.Kind.PROCEDURE
                                        && !routine.securityDefiner()
                                        && routine.config().isEmpty()))
                        && (caller == null
                                ? host.mayEndTransaction()
                                : caller.transaction().passesOn()),
                caller == null ? null : caller.transaction());
        this.results = new Results(called);
        setFound(false);
    }

    RoutineHost host() {
        return host;
    }

    Catalog catalog() {
        return host.names().schema().catalog();
    }

    Program program() {
        return program;
    }

    @Nullable
    PgFunction routine() {
        return routine;
    }

    /** Returns the collation of the call's arguments, or 0 if they have none. */
    int collation() {
        return collation;
    }

    CallStack stack() {
        return stack;
    }

    Location location() {
        return location;
    }

    @Override
    public TransactionControl transaction() {
        return transaction;
    }

    Results results() {
        return results;
    }

    Variable found() {
        return found;
    }

    void setFound(boolean value) {
        found.set(Value.of(value));
    }

    long rowCount() {
        return rowCount;
    }

    void setRowCount(long count) {
        rowCount = count;
    }

    /** Returns the error whose handler is running, if there is one. */
    @Nullable
    Diagnostic handled() {
        return handled;
    }

    void setHandled(@Nullable Diagnostic error) {
        handled = error;
    }

    /** Stops if the statement was cancelled. A loop that waits for no shard must also let other sessions run. */
    void checkInterrupts() {
        host.checkCanceled();
        if (++steps % STEPS_BETWEEN_YIELDS == 0) {
            yieldCarrier();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Nothing else takes a virtual thread off its carrier.
    private static void yieldCarrier() {
        Thread.yield();
    }

    /** Returns a failure with the context of all running bodies, unless it has that already. */
    RuntimeException locate(RuntimeException failure) {
        return stack.locate(failure);
    }

    @Override
    public Stream<String> contextLines() {
        return location.lines();
    }

    private static String signature(PgFunction routine, Names names) {
        return (names.path().contains(routine.schema()) ? "" : Quoting.identifier(routine.schema()) + ".")
                + Quoting.identifier(routine.name())
                + routine.argumentTypes().stream()
                        .map(type -> SqlType.of(type).displayName(names))
                        .collect(joining(",", "(", ")"));
    }
}
