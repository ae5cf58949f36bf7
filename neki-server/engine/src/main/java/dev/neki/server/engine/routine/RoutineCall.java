package dev.neki.server.engine.routine;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A statement that is one call of a routine and no more. */
public record RoutineCall(FunctionCall call, Form form) {
    /** Where the call stands. */
    public enum Form {
        /** {@code CALL p(arguments)}. */
        PROCEDURE,
        /** {@code SELECT f(arguments)}. */
        SELECT_LIST,
        /** {@code SELECT * FROM f(arguments)}. */
        FROM
    }

    /**
     * A routine whose name and parameters fit a call. The arguments' types have not been looked at.
     *
     * @param places for each of the call's arguments, the index of its parameter in {@link #parameters}
     * @param spread whether the last arguments are the elements of a VARIADIC array
     */
    public record Candidate(PgFunction routine, List<Integer> places, boolean spread) {
        /** Returns all of the routine's parameters. */
        public List<PgFunction.Parameter> parameters() {
            return parametersOf(routine);
        }

        /** Returns why the interpreter cannot run the routine, as words that follow its name. */
        public Optional<String> obstacle(Catalog catalog) {
            if (!routine.language().equals("plpgsql")) {
                return Optional.of("is not written in PL/pgSQL");
            }
            if (routine.securityDefiner() || !routine.config().isEmpty()) {
                return Optional.of("has SECURITY DEFINER or a SET clause");
            }
            boolean hasResultType = routine.kind() == PgFunction.Kind.FUNCTION
                    && routine.outputs().isEmpty()
                    && !catalog.type(routine.result()).name().equals("void");
            return Stream.concat(
                                    parameters().stream().map(PgFunction.Parameter::type),
                                    hasResultType ? Stream.of(routine.result()) : Stream.empty())
                            .anyMatch(type -> catalog.type(type).kind() == PgType.Kind.PSEUDO)
                    ? Optional.of("has a parameter or a result of a pseudo-type")
                    : Optional.empty();
        }
    }

    /** Returns the call that a statement consists of, if it does. */
    public static Optional<RoutineCall> of(Statement statement) {
        if (statement instanceof Call call) {
            return of(call.procedure(), Form.PROCEDURE);
        }
        if (!(statement instanceof Select select)
                || select.items().size() != 1
                || !select.equals(Select.of(select.items(), select.from(), null))) {
            return Optional.empty();
        }
        if (select.from().isEmpty()) {
            return of(select.items().getFirst().expression(), Form.SELECT_LIST);
        }
        return select.items().getFirst().equals(new SelectItem(new ColumnRef(List.of(), true), null))
                        && select.from().size() == 1
                        && select.from().getFirst() instanceof FunctionTable table
                        && table.calls().size() == 1
                        && !table.ordinality()
                ? of(table.calls().getFirst().function(), Form.FROM)
                : Optional.empty();
    }

    private static Optional<RoutineCall> of(Expression expression, Form form) {
        return expression instanceof FunctionCall call
                        && (call.form() == FunctionCall.Form.PLAIN || call.form() == FunctionCall.Form.VARIADIC)
                        && call.over() == null
                ? Optional.of(new RoutineCall(call, form))
                : Optional.empty();
    }

    /** Returns the routines that the call may mean, in the order of the search path. */
    public List<Candidate> candidates(Names names) {
        Catalog catalog = names.schema().catalog();
        String schema = call.name().schema();
        // Postgres never looks for a routine in the temporary schema unless the call names it.
        List<String> path = schema != null
                ? List.of(schema)
                : names.path().stream().filter(each -> !each.equals("pg_temp")).toList();
        return path.stream()
                .flatMap(each -> catalog.functions(call.name().name()).stream()
                        .filter(routine -> routine.schema().equals(each)))
                .flatMap(routine -> match(routine).stream())
                .toList();
    }

    private Optional<Candidate> match(PgFunction routine) {
        List<PgFunction.Parameter> all = parametersOf(routine);
        // A CALL has an argument for each OUT parameter too.
        List<Integer> given = new ArrayList<>();
        for (int index = 0; index < all.size(); index++) {
            if (form == Form.PROCEDURE || all.get(index).mode().isInput()) {
                given.add(index);
            }
        }
        List<Expression> arguments = call.arguments();
        boolean spread = routine.variadic() != 0
                && call.form() != FunctionCall.Form.VARIADIC
                && arguments.size() >= given.size()
                && arguments.stream().noneMatch(NamedArgument.class::isInstance);
        if (arguments.size() > given.size() && !spread) {
            return Optional.empty();
        }
        List<Integer> places = new ArrayList<>();
        Set<Integer> missing = new HashSet<>(given);
        for (int index = 0; index < arguments.size(); index++) {
            int place = arguments.get(index) instanceof NamedArgument named
                    ? given.stream()
                            .filter(each -> all.get(each).name().equals(named.name()))
                            .findFirst()
                            .orElse(-1)
                    : given.get(Math.min(index, given.size() - 1));
            if (!missing.remove(place) && !spread) {
                return Optional.empty();
            }
            places.add(place);
        }
        return given.subList(given.size() - routine.defaultCount(), given.size())
                        .containsAll(missing)
                ? Optional.of(new Candidate(routine, places, spread))
                : Optional.empty();
    }

    private static List<PgFunction.Parameter> parametersOf(PgFunction routine) {
        return routine.parameters().isEmpty()
                ? routine.argumentTypes().stream()
                        .map(type -> new PgFunction.Parameter("", type, PgFunction.Mode.IN))
                        .toList()
                : routine.parameters();
    }
}
