package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.RoutineBody;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A function, aggregate, window function or procedure.
 *
 * @param argumentTypes the types of the input parameters, by which calls are resolved
 * @param parameters all parameters, output ones too; empty when all are plain inputs without names
 * @param defaultCount how many of the last input parameters have defaults
 * @param defaultsSql those defaults, separated by commas
 * @param variadic the element type of the last parameter if it is VARIADIC
 * @param parallelSafe whether an aggregate or a function in C is declared PARALLEL SAFE; false for built-ins and other languages
 * @param definer the owner if it is SECURITY DEFINER, and otherwise null
 * @param body the source text; for the languages {@code internal} and {@code c}, the name of the C function
 * @param standardBody whether the body is {@code RETURN ...} or {@code BEGIN ATOMIC ... END}, with names already resolved
 * @param config the SET clauses, each as {@code name=value}
 * @param executors the roles that may call a function of a user's, besides superusers; empty if all may
 * @param extension the extension that it belongs to
 */
public record PgFunction(
        int oid,
        String schema,
        String name,
        Kind kind,
        List<Integer> argumentTypes,
        List<Parameter> parameters,
        int defaultCount,
        @Nullable String defaultsSql,
        int variadic,
        int result,
        boolean returnsSet,
        Volatility volatility,
        boolean strict,
        boolean leakproof,
        boolean parallelSafe,
        @Nullable String definer,
        String language,
        String body,
        boolean standardBody,
        List<String> config,
        List<String> executors,
        @Nullable String extension,
        @Nullable Aggregate aggregate) {
    public PgFunction {
        argumentTypes = List.copyOf(argumentTypes);
        parameters = List.copyOf(parameters);
        config = List.copyOf(config);
        executors = List.copyOf(executors);
        body = TriggerPrologue.collapse(body, result);
    }

    /** The values of {@code prokind}. */
    public enum Kind {
        @JsonProperty("f")
        FUNCTION,
        @JsonProperty("p")
        PROCEDURE,
        @JsonProperty("a")
        AGGREGATE,
        @JsonProperty("w")
        WINDOW
    }

    /** The direction of a parameter. */
    public enum Mode {
        @JsonProperty("i")
        IN,
        @JsonProperty("o")
        OUT,
        @JsonProperty("b")
        INOUT,
        @JsonProperty("v")
        VARIADIC,
        @JsonProperty("t")
        TABLE;

        public boolean isInput() {
            return this != OUT && this != TABLE;
        }

        public boolean isOutput() {
            return this != IN && this != VARIADIC;
        }
    }

    /** A parameter, whose name is empty if it has none. */
    public record Parameter(String name, int type, Mode mode) {}

    /**
     * What {@code pg_aggregate} adds.
     *
     * @param ordered whether it is called with WITHIN GROUP
     * @param directArguments how many arguments stand before WITHIN GROUP
     * @param sortOperator the operator by which an aggregate like {@code min} or {@code max} picks its value
     * @param initialValue its INITCOND; null for built-ins
     * @param movingFunctions those that a user's aggregate runs instead of the others in a window whose frame moves
     */
    public record Aggregate(
            boolean ordered,
            boolean hypothetical,
            int directArguments,
            int transitionFunction,
            int finalFunction,
            int combineFunction,
            int stateType,
            int sortOperator,
            @Nullable String initialValue,
            List<Integer> movingFunctions) {
        /** Returns the OIDs of all functions that a call may run. */
        public IntStream functions() {
            return IntStream.concat(
                            IntStream.of(transitionFunction, finalFunction, combineFunction),
                            movingFunctions.stream().mapToInt(Integer::intValue))
                    .filter(oid -> oid != 0);
        }
    }

    /** Returns the elements of the {@code search_path} that it sets for itself, if it does. */
    public Optional<List<String>> searchPath() {
        String prefix = "search_path=";
        return config.stream()
                .filter(setting -> setting.startsWith(prefix))
                .findFirst()
                .map(setting -> Identifiers.split(setting.substring(prefix.length()), ','));
    }

    public boolean securityDefiner() {
        return definer != null;
    }

    /** Whether it ships with Postgres. */
    public boolean isBuiltIn() {
        return Catalog.isBuiltInOid(oid);
    }

    /** Returns the parameters that make up the columns of the result. */
    public List<Parameter> outputs() {
        return parameters.stream()
                .filter(parameter -> parameter.mode().isOutput())
                .toList();
    }

    /** Returns the names of the input parameters; empty when there are none to call by. */
    public List<String> inputNames() {
        return parameters.stream()
                .filter(parameter -> parameter.mode().isInput())
                .map(Parameter::name)
                .toList();
    }

    /** Parses the statements of a function in SQL; a step may also be a {@link RoutineBody.Return}. */
    public List<Node> sqlSteps() {
        if (!standardBody) {
            return List.copyOf(Parser.parse(body));
        }
        CreateFunction whole =
                (CreateFunction) Parser.parse("CREATE FUNCTION f() " + body).getFirst();
        RoutineBody steps = Objects.requireNonNull(whole.body());
        return steps instanceof RoutineBody.Atomic atomic ? atomic.steps() : List.of(steps);
    }
}
