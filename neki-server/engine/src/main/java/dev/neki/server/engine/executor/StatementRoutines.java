package dev.neki.server.engine.executor;

import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.RecordField;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.EventTriggerCall;
import dev.neki.server.engine.context.Routines;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.routine.AggregateRun;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.routine.QueryTextCall;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Has the interpreter run one statement's functions, and remembers the values of those that are repeatable. */
final class StatementRoutines implements Routines {
    /** The most characters of arguments and values that one statement remembers. */
    private static final long MAX_REMEMBERED = 4 << 20;

    private final Interpreter interpreter;
    private final RoutineHost host;
    private final TransactionBlock block;
    private final Map<Key, List<@Nullable String>> remembered = new HashMap<>();
    private long size;

    private record Key(
            int function,
            List<Integer> types,
            int collation,
            List<Routine.DeclaredColumn> columns,
            Map<Integer, List<RecordField>> records,
            List<@Nullable String> arguments) {}

    StatementRoutines(Interpreter interpreter, RoutineHost host, TransactionBlock block) {
        this.interpreter = interpreter;
        this.host = host;
        this.block = block;
    }

    @Override
    public void requireExecute(PgFunction function) {
        host.names().requireExecute(function);
    }

    @Override
    public List<@Nullable String> call(Routine routine, List<@Nullable String> arguments, boolean repeatable) {
        Key key = new Key(
                routine.function().oid(),
                routine.parameterTypes(),
                routine.collation(),
                routine.declaredColumns(),
                routine.recordInputs(),
                arguments);
        List<@Nullable String> known = repeatable ? remembered.get(key) : null;
        if (known != null) {
            return known;
        }
        long before = block.unrepeatableWork();
        List<@Nullable String> values = run(routine, arguments);
        // A notice must be sent again, and a setting that has changed may change any function's values.
        if (block.unrepeatableWork() != before || size > MAX_REMEMBERED) {
            remembered.clear();
            size = 0;
        } else if (repeatable) {
            remembered.put(key, values);
            size += length(arguments) + length(values);
        }
        return values;
    }

    private List<@Nullable String> run(Routine routine, List<@Nullable String> arguments) {
        if (routine.function().aggregate() != null) {
            return new AggregateRun(routine, host).run(arguments.getFirst());
        }
        return Routine.queryArguments(routine.function()).isEmpty()
                ? interpreter.call(routine, arguments, host)
                : new QueryTextCall(routine, host).run(arguments);
    }

    private static long length(List<@Nullable String> texts) {
        return 64
                + texts.stream()
                        .mapToLong(text -> 16 + String.valueOf(text).length())
                        .sum();
    }

    @Override
    public @Nullable String fire(TriggerCall call) {
        return interpreter.fire(call, host);
    }

    @Override
    public void fire(EventTriggerCall call) {
        interpreter.fire(call, host);
    }
}
