package dev.neki.server.engine.routine;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.type.ArrayText;
import dev.neki.parser.Parser;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.Routine;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.query.TextRoundTrip;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Computes a user's aggregate for one group, with a statement for each call of its transition function and its final function. */
public record AggregateRun(Routine routine, RoutineHost host) {
    /**
     * Returns the aggregate's one value.
     *
     * @param inputs an array with a row for each input, or null if there is none
     */
    public List<@Nullable String> run(@Nullable String inputs) {
        routine.parameterTypes().forEach(type -> TextRoundTrip.require(type, host.context()));
        List<@Nullable String> rows =
                inputs == null ? List.of() : ArrayText.split(inputs).orElseThrow();
        return host.withStatementSnapshot(() -> Collections.singletonList(finish(stateAfter(rows))));
    }

    private @Nullable String stateAfter(List<@Nullable String> rows) {
        PgFunction transition = function(aggregate().transitionFunction());
        String state = aggregate().initialValue();
        boolean started = state != null || !transition.strict();
        for (String row : rows) {
            List<@Nullable String> arguments = new ArrayList<>(RowLiteral.parse(requireNonNull(row)));
            if (transition.strict() && arguments.contains(null)) {
                continue;
            }
            if (started) {
                arguments.addFirst(state);
                state = select(nameOf(transition), arguments);
            } else {
                // A strict function without an initial value starts from the first input.
                state = arguments.getFirst();
                started = true;
            }
        }
        return state;
    }

    /** Under FINALFUNC_EXTRA the function also takes a NULL for each input. Without one, the state's type prints the state. */
    private @Nullable String finish(@Nullable String state) {
        if (aggregate().finalFunction() == 0) {
            return select("", Collections.singletonList(state));
        }
        PgFunction last = function(aggregate().finalFunction());
        List<@Nullable String> arguments = new ArrayList<>(
                Collections.<@Nullable String>nCopies(last.argumentTypes().size(), null));
        arguments.set(0, state);
        return select(nameOf(last), arguments);
    }

    private @Nullable String select(String function, List<@Nullable String> arguments) {
        StringJoiner sql = new StringJoiner(", ", "SELECT " + function + "(", ")");
        List<Bindings.Parameter> parameters = new ArrayList<>();
        for (String argument : arguments) {
            parameters.add(Bindings.Parameter.text(routine.parameterTypes().get(parameters.size()), argument));
            sql.add("$" + parameters.size());
        }
        return host.execute(
                        Parser.parse(sql.toString()).getFirst(), sql.toString(), new Bindings(parameters, List.of()), 1)
                .rows()
                .getFirst()
                .getFirst();
    }

    private PgFunction.Aggregate aggregate() {
        return requireNonNull(routine.function().aggregate());
    }

    private PgFunction function(int oid) {
        return host.names().schema().catalog().function(oid);
    }

    private static String nameOf(PgFunction function) {
        return TypeNames.qualified(function.schema(), function.name());
    }
}
