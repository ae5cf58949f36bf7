package dev.neki.server.engine.routine;

import static java.util.Objects.requireNonNullElse;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.type.Oid;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReformattedRun;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs an {@link InterpretedPlan}. */
public final class InterpretedRun {
    private InterpretedRun() {}

    /** Starts a plan. A DO or a CALL is done when this returns, and a SELECT runs when its first row is asked for. */
    public static StatementRun start(InterpretedPlan plan, Interpreter interpreter, Supplier<RoutineHost> host) {
        return switch (plan) {
            case InterpretedPlan.OfBlock code -> {
                interpreter.run(code.block(), host.get());
                yield StatementRuns.done("DO");
            }
            case InterpretedPlan.OfCall code
            when code.call().form() == RoutineCall.Form.PROCEDURE -> call(code.call(), interpreter, host.get());
            case InterpretedPlan.OfCall code -> select(() -> call(code.call(), interpreter, host.get()));
        };
    }

    private static StatementRun call(RoutineCall call, Interpreter interpreter, RoutineHost host) {
        ExecutionContext context = host.context();
        if (context.frame().depth() > 0) {
            // The enclosing statement would not know what the code has done, and might run it again.
            throw PostgresException.unsupported(
                    "a function that no shard can run cannot be called inside another statement",
                    "Call it in a SELECT of its own.");
        }
        List<ColumnDescription> columns = requireNonNullElse(context.frame().columns(), List.of());
        boolean binary =
                !columns.isEmpty() && context.bindings().resultFormats().contains(Format.BINARY);
        if (binary && columns.getFirst().typeOid() == Oid.RECORD) {
            throw PostgresException.unsupported(
                    "a function that the router runs cannot return a record in binary format",
                    "Write SELECT * FROM the function.");
        }
        StatementRun rows = StatementRuns.ofRows(interpreter.call(call, host), "CALL");
        return binary ? new ReformattedRun(rows, columns, Bindings.NONE, context) : rows;
    }

    private static StatementRun select(Supplier<StatementRun> call) {
        return new StatementRun() {
            private @Nullable StatementRun rows;

            @Override
            public @Nullable RowBatch next() {
                if (rows == null) {
                    rows = call.get();
                }
                return rows.next();
            }

            @Override
            public String tag(long rowsSent) {
                return "SELECT " + rowsSent;
            }

            @Override
            public void close() {}
        };
    }
}
