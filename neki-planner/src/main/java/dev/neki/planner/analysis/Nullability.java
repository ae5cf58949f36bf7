package dev.neki.planner.analysis;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells whether an expression may be NULL. STRICT does not settle that, since {@code array_length} and {@code ->} give NULL for
 * arguments that are not. So functions and operators count as nullable unless they are listed here.
 */
record Nullability(Catalog catalog, Predicate<Column> columns) {
    /** The functions that give NULL only for a NULL argument, where their arguments are {@linkplain #isPlain plain}. */
    private static final Set<String> TOTAL_FUNCTIONS = Set.of(
            "now",
            "clock_timestamp",
            "statement_timestamp",
            "transaction_timestamp",
            "date_trunc",
            "age",
            "timezone",
            "random",
            "gen_random_uuid",
            "uuidv4",
            "uuidv7",
            "nextval",
            "length",
            "char_length",
            "octet_length",
            "lower",
            "upper",
            "initcap",
            "btrim",
            "ltrim",
            "rtrim",
            "lpad",
            "rpad",
            "left",
            "right",
            "replace",
            "substr",
            "split_part",
            "md5",
            "abs",
            "round",
            "trunc",
            "ceil",
            "ceiling",
            "floor",
            "power",
            "sqrt",
            "mod",
            "cardinality",
            "to_json",
            "to_jsonb");

    /** The functions that never give NULL, unless their arguments come as a VARIADIC array. */
    private static final Set<String> NEVER_NULL = Set.of(
            "concat",
            "json_build_object",
            "jsonb_build_object",
            "json_build_array",
            "jsonb_build_array",
            "num_nulls",
            "num_nonnulls");

    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");
    private static final Set<String> TOTAL_OPERATORS =
            Set.of("+", "-", "*", "/", "%", "^", "||", "~~", "!~~", "~~*", "!~~*", "~", "!~", "~*", "!~*");
    private static final Set<String> COUNTING =
            Set.of("count", "row_number", "rank", "dense_rank", "percent_rank", "cume_dist");

    /** The aggregates that are not NULL over any row, and those that are not over any value. */
    private static final Set<String> COLLECTING = Set.of("array_agg", "json_agg", "jsonb_agg");

    private static final Set<String> REDUCING =
            Set.of("min", "max", "sum", "avg", "bool_and", "bool_or", "every", "string_agg");

    /** Returns the columns that are not NULL in any row that passes a condition. */
    static List<Column> rejectedIfNull(Scalar condition) {
        List<Column> rejected = new ArrayList<>();
        for (Scalar term : Scalars.conjuncts(condition)) {
            List<Scalar> operands = switch (term) {
                case Scalar.Is(Scalar value, Scalar.Is.Test test)
                when test == Scalar.Is.Test.NOT_NULL -> List.of(value);
                case Scalar.Operation operation
                when operation.operator().oid() != 0
                        && operation.operator().function().strict() -> operation.operands();
                default -> List.of(term);
            };
            for (Scalar operand : operands) {
                Scalar bare = operand instanceof Scalar.Cast cast && cast.method() == Scalar.Cast.Method.RELABEL
                        ? cast.value()
                        : operand;
                if (bare instanceof Column column) {
                    rejected.add(column);
                }
            }
        }
        return rejected;
    }

    /** The queries of any subqueries must have been traced. */
    boolean of(Scalar value) {
        return switch (value) {
            case Column column -> columns.test(column);
            case Scalar.Constant constant -> constant.text() == null;
            case Scalar.Call call
            when isIn(NEVER_NULL, call.function()) -> call.notation().variadic();
            case Scalar.Call call ->
                !isIn(TOTAL_FUNCTIONS, call.function())
                        || !call.arguments().stream().allMatch(this::isPlain)
                        || any(call.arguments());
            case Scalar.Operation operation ->
                !isTotal(operation.operator(), operation.operands()) || any(operation.operands());
            case Scalar.ArrayComparison test ->
                !(test.array() instanceof Scalar.ArrayOf list)
                        || !isTotal(test.operator(), List.of(test.value()))
                        || list.elements().stream()
                                .anyMatch(element ->
                                        element.type().oid() == list.type().oid())
                        || of(test.value())
                        || any(list.elements());
            case Scalar.Cast cast ->
                (cast.function() != null && !(cast.function().isBuiltIn() && isPlain(cast.value())))
                        || of(cast.value());
            case Scalar.Collate collate -> of(collate.value());
            case Scalar.And and -> any(and.terms());
            case Scalar.Or or -> any(or.terms());
            case Scalar.Not not -> of(not.value());
            case Scalar.Case choice ->
                of(choice.otherwise()) || choice.branches().stream().anyMatch(when -> of(when.result()));
            case Scalar.Choice choice -> choice.values().stream().allMatch(this::of);
            case Scalar.WindowCall call -> !isIn(COUNTING, call.function());
            case Subquery.Single single -> !hasOneRow(single.query()) || columns.test(single.column());
            case Scalar.DistinctFrom test -> !isTotal(test.equality(), List.of(test.left()));
            // An array of arrays that are all NULL is empty, and not NULL.
            default ->
                !(value instanceof Scalar.Is
                        || value instanceof Scalar.Row
                        || value instanceof Scalar.ArrayOf
                        || value instanceof Subquery.Exists
                        || value instanceof Subquery.Collect);
        };
    }

    /** Takes whether each group has at least one row. */
    boolean ofAggregate(Scalar value, boolean hasRows) {
        if (!(value instanceof Scalar.AggregateCall call) || isIn(COUNTING, call.function())) {
            return false;
        }
        return !hasRows
                || call.filter() != null
                || !(isIn(COLLECTING, call.function())
                        || (isIn(REDUCING, call.function())
                                && !of(call.arguments().getFirst())));
    }

    private boolean any(List<Scalar> values) {
        return values.stream().anyMatch(this::of);
    }

    private boolean isTotal(OperatorRef operator, List<Scalar> operands) {
        return operator.function().isBuiltIn()
                && (COMPARISONS.contains(operator.symbol())
                        || (TOTAL_OPERATORS.contains(operator.symbol())
                                && operands.stream().allMatch(this::isPlain)));
    }

    /** Whether a value is a number, a string, a Boolean, a time or an array. The bounds of a range and a cast of jsonb, for two, may be NULL. */
    private boolean isPlain(Scalar value) {
        return value.type().isInferred()
                && "NSBDTAX".indexOf(catalog.type(value.type().oid()).category()) >= 0;
    }

    private static boolean isIn(Set<String> names, FunctionRef function) {
        return function.oid() != 0 && function.isBuiltIn() && names.contains(function.name());
    }

    private static boolean hasOneRow(Rel query) {
        return switch (query) {
            case Rel.Project project -> !project.returnsSet() && hasOneRow(project.input());
            case Rel.Aggregate aggregate -> aggregate.keys().isEmpty();
            case Rel.Values values -> values.rows().size() == 1;
            default -> false;
        };
    }
}
