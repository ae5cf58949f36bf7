package dev.neki.planner.plan;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A function or a procedure that the router runs, with the types that one call gives it.
 *
 * @param parameterTypes the type of each of {@link #parameters}, with polymorphic ones resolved. For an aggregate, that of its state
 *     comes first
 * @param collation that of the arguments, which the parameters take; 0 if they have none
 * @param resultType likewise resolved
 * @param declaredColumns the column definition list of a function that returns {@code record}, if the call has one
 * @param recordInputs the fields of each input that is an anonymous record, by its index among the inputs, if the call shows them
 */
public record Routine(
        PgFunction function,
        List<Integer> parameterTypes,
        int collation,
        int resultType,
        List<DeclaredColumn> declaredColumns,
        Map<Integer, List<RecordField>> recordInputs) {
    private static final int INTERNAL_TYPE = 2281;

    public Routine {
        parameterTypes = List.copyOf(parameterTypes);
        declaredColumns = List.copyOf(declaredColumns);
        recordInputs = Map.copyOf(recordInputs);
    }

    /** Makes one for a call that passes no anonymous record. */
    public Routine(
            PgFunction function,
            List<Integer> parameterTypes,
            int collation,
            int resultType,
            List<DeclaredColumn> declaredColumns) {
        this(function, parameterTypes, collation, resultType, declaredColumns, Map.of());
    }

    /** One entry of a column definition list. */
    public record DeclaredColumn(String name, int type, int modifier) {}

    /** Whether the router can run the function's body, or the functions of an aggregate. */
    public static boolean isInterpretable(PgFunction function) {
        PgFunction.Aggregate aggregate = function.aggregate();
        boolean runs = aggregate == null
                ? function.language().equals("plpgsql") || function.language().equals("sql")
                : !aggregate.ordered()
                        && aggregate.movingFunctions().isEmpty()
                        && !Set.of(Oid.RECORD, INTERNAL_TYPE).contains(aggregate.stateType())
                        && !function.argumentTypes().isEmpty()
                        && function.variadic() == 0;
        return runs && !function.isBuiltIn() && !function.schema().equals(Placements.INTERNAL_SCHEMA);
    }

    /**
     * Returns which arguments of a built-in or of {@code tablefunc}'s {@code crosstab} are the text of a query whose rows it
     * reads, counted from 0. The router can run such a function by running those queries.
     */
    public static List<Integer> queryArguments(PgFunction function) {
        List<Integer> types = function.argumentTypes();
        if (function.isBuiltIn()) {
            return switch (function.name()) {
                case "query_to_xml", "ts_stat" -> List.of(0);
                case "ts_rewrite" -> types.size() == 2 ? List.of(1) : List.of();
                default -> List.of();
            };
        }
        if (!"tablefunc".equals(function.extension()) || !function.name().startsWith("crosstab")) {
            return List.of();
        }
        return types.equals(List.of(Oid.TEXT, Oid.TEXT)) ? List.of(0, 1) : List.of(0);
    }

    /** Returns all of a function's parameters, also where the catalog lists none because they are inputs without names. */
    public static List<PgFunction.Parameter> parametersOf(PgFunction function) {
        return function.parameters().isEmpty()
                ? function.argumentTypes().stream()
                        .map(type -> new PgFunction.Parameter("", type, PgFunction.Mode.IN))
                        .toList()
                : function.parameters();
    }

    /** Returns the input and the output parameters, in the order of their declaration. */
    public List<PgFunction.Parameter> parameters() {
        return parametersOf(function);
    }

    /** Returns this routine for a call with a column definition list. */
    public Routine declaring(List<DeclaredColumn> columns) {
        return new Routine(function, parameterTypes, collation, resultType, columns, recordInputs);
    }
}
