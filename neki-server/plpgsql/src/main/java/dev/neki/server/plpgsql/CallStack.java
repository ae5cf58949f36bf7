package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bodies that one session is running, innermost first. */
final class CallStack {
    /** The most calls that may nest. */
    static final int MAX_CALLS = 1_000;

    /** The most blocks, branches and loops that may nest, over all calls. */
    private static final int MAX_LEVELS = 10_000;

    /** How many calls and levels one thread's stack surely holds. The next ones run on a new thread, for which this one waits. */
    private static final int CALLS_ON_A_THREAD = 32;

    private static final int LEVELS_ON_A_THREAD = 200;

    /** The shards name their own cursors from 1, and a client can fetch from both kinds. */
    private static final long FIRST_CURSOR = 1_000_000_001;

    private final Deque<RunningBody> bodies = new ArrayDeque<>();
    private @Nullable Returned returned;
    private int levels;
    private long nextCursor = FIRST_CURSOR;

    private record Returned(String function, Value value) {}

    static CallStack of(RoutineHost host) {
        return host.context().sessionState(CallStack.class, CallStack::new);
    }

    /** Returns the body that is running, if there is one. */
    @Nullable
    RunningBody innermost() {
        return bodies.peek();
    }

    /** Runs work with one more body on the stack. */
    <T> T with(RunningBody body, Supplier<T> work) {
        if (bodies.size() >= MAX_CALLS) {
            throw tooDeep();
        }
        bodies.push(body);
        try {
            return bodies.size() % CALLS_ON_A_THREAD == 0 ? onNewStack(work) : work.get();
        } finally {
            bodies.pop();
        }
    }

    /** Runs a list of steps inside another. */
    <T> T nested(Supplier<T> steps) {
        if (levels >= MAX_LEVELS) {
            throw tooDeep();
        }
        levels++;
        try {
            return levels % LEVELS_ON_A_THREAD == 0 ? onNewStack(steps) : steps.get();
        } finally {
            levels--;
        }
    }

    private static <T> T onNewStack(Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(work, Thread::startVirtualThread)
                    .join();
        } catch (CompletionException wrapped) {
            Throwables.throwIfUnchecked(requireNonNull(wrapped.getCause()));
            throw wrapped;
        }
    }

    /** Returns the lines of an error's CONTEXT. */
    String context() {
        return bodies.stream().flatMap(RunningBody::contextLines).collect(joining("\n"));
    }

    /** Returns a failure with the context of all running bodies, unless it has that already. */
    RuntimeException locate(RuntimeException failure) {
        if (failure instanceof Errors.Located) {
            return failure;
        }
        Diagnostic error = Errors.describe(failure).orElse(null);
        if (error == null) {
            return failure;
        }
        // A shard names the parameter whose text it could not read, which the code knows nothing of.
        Stream<String> own = Stream.ofNullable(error.field(Diagnostic.Field.WHERE))
                .map(lines -> lines.replaceFirst("(?ms)\\n?^(unnamed portal|portal \"\\w+\") (with )?parameter.*", ""))
                .filter(lines -> !lines.isEmpty());
        return new Errors.Located(error.withPosition(0)
                .with(
                        Diagnostic.Field.WHERE,
                        Stream.concat(own, Stream.of(context())).collect(joining("\n"))));
    }

    /** Keeps the fields of the record that a function has just returned. Only its text passes through the calling statement. */
    void noteReturned(PgFunction function, List<Value> values) {
        // A field's text may mean something else outside a SET clause.
        returned = values.size() == 1
                        && values.getFirst().ownFields() != null
                        && function.config().isEmpty()
                ? new Returned(function.name(), values.getFirst())
                : null;
    }

    void forgetReturned() {
        returned = null;
    }

    /** Returns a call's value with its fields, if the call was the last that the router ran. */
    Optional<Value> withFields(Value record, FunctionCall call) {
        return Optional.ofNullable(returned)
                .filter(last -> last.function().equals(call.name().name())
                        && Objects.equals(last.value().text(), record.text()))
                .map(Returned::value);
    }

    String newCursorName() {
        return "<unnamed portal " + nextCursor++ + ">";
    }

    private static PostgresException tooDeep() {
        return Diagnostic.error("54001", "stack depth limit exceeded")
                .withHint("In code that the router runs, " + MAX_CALLS + " calls may nest, and " + MAX_LEVELS
                        + " blocks.")
                .toException();
    }
}
