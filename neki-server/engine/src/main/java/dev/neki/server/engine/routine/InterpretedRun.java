package dev.neki.server.engine.routine;

import dev.neki.eval.Format;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReformattedRun;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs an {@link InterpretedPlan}. */
public final class InterpretedRun {
    private InterpretedRun() {}

    /** Runs a plan to its end, and returns the row of a procedure's output parameters if it has any. */
    public static StatementRun start(InterpretedPlan plan, Interpreter interpreter, RoutineHost host) {
        return switch (plan) {
            case InterpretedPlan.OfBlock code -> {
                interpreter.run(code.block(), host);
                yield StatementRuns.done("DO");
            }
            case InterpretedPlan.OfCall code -> {
                ExecutionContext context = host.context();
                List<@Nullable String> outputs = interpreter.call(code.call(), code.resolved(), host);
                List<ColumnDescription> columns = context.frame().columns();
                if (columns == null) {
                    yield StatementRuns.done("CALL");
                }
                StatementRun row = StatementRuns.ofRows(List.of(outputs), "CALL");
                yield context.bindings().resultFormats().contains(Format.BINARY)
                        ? new ReformattedRun(row, columns, Bindings.NONE, context)
                        : row;
            }
        };
    }
}
