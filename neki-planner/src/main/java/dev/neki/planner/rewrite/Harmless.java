package dev.neki.planner.rewrite;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.translate.Literals;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Recognizes expressions that do not fail on any row. Only those may be computed before a join or a filter that
 * Postgres would apply first: {@code 1 / x} may be safe only because the join removes the zeros.
 */
final class Harmless {
    private static final Set<String> FUNCTIONS = Set.of(
            "lower",
            "upper",
            "initcap",
            "length",
            "char_length",
            "octet_length",
            "md5",
            "btrim",
            "ltrim",
            "rtrim",
            "left",
            "right",
            "replace",
            "strpos",
            "starts_with",
            "textcat",
            "textanycat",
            "anytextcat",
            "extract",
            "date_part",
            "date_trunc",
            "to_char",
            "timezone",
            "to_json",
            "to_jsonb",
            "row_to_json",
            "cardinality",
            "array_length",
            "numeric_add",
            "numeric_sub",
            "numeric_mul",
            "numeric_uminus",
            "textlike",
            "textnlike",
            "texticlike",
            "texticnlike",
            "bpcharlike",
            "jsonb_object_field",
            "jsonb_object_field_text",
            "jsonb_array_element",
            "jsonb_array_element_text",
            "jsonb_contains",
            "jsonb_exists",
            "arraycontains",
            "arrayoverlap",
            "json_build_array",
            "jsonb_build_array",
            "array_to_json",
            "concat",
            "concat_ws",
            "timestamptz_pl_interval",
            "timestamptz_mi_interval",
            "timestamp_pl_interval",
            "timestamp_mi_interval",
            "date_pl_interval",
            "date_mi_interval");

    private static final Set<String> AGGREGATES = Set.of(
            "count",
            "sum",
            "avg",
            "min",
            "max",
            "bool_and",
            "bool_or",
            "every",
            "bit_and",
            "bit_or",
            "bit_xor",
            "json_agg",
            "jsonb_agg",
            "string_agg",
            "array_agg");

    private static final Set<Integer> EXACT_NUMBERS = Set.of(Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC);
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");

    /** The cast functions that take every value of their source; {@code numeric} also applies a modifier, which does not. */
    private static final Set<String> CASTS = Set.of("text", "date", "time", "timestamp", "timestamptz", "numeric");

    private Harmless() {}

    static boolean isHarmless(FunctionRef function) {
        return function.isBuiltIn() && FUNCTIONS.contains(function.name());
    }

    static boolean isHarmless(Scalar scalar) {
        // Postgres computes what reads no column whether or not there are rows.
        if (Trees.freeColumns(scalar).isEmpty()) {
            return !Scalars.isVolatile(scalar) && !Scalars.any(scalar, Subquery.class::isInstance);
        }
        boolean own = switch (scalar) {
            case Scalar.Call call -> isHarmless(call.function()) || buildsObject(call);
            case Scalar.Operation operation ->
                isHarmless(operation.operator().function())
                        || dividesByPositive(operation)
                        || isComparison(
                                operation.operator().function(),
                                operation.operator().symbol());
            case Scalar.ArrayComparison test ->
                isComparison(test.operator().function(), test.operator().symbol());
            case Scalar.Cast cast -> isHarmless(cast);
            case Subquery.Exists exists -> isHarmless(exists.query());
            case Subquery.Single single -> Uniqueness.hasOneRowByShape(single.query()) && isHarmless(single.query());
            default ->
                scalar instanceof Column
                        || scalar instanceof Scalar.Collate
                        || scalar instanceof Scalar.And
                        || scalar instanceof Scalar.Or
                        || scalar instanceof Scalar.Not
                        || scalar instanceof Scalar.Is
                        || scalar instanceof Scalar.Row
                        || scalar instanceof Scalar.Case
                        || scalar instanceof Scalar.Choice;
        };
        return own && scalar.children().stream().allMatch(Harmless::isHarmless);
    }

    static boolean isHarmless(Rel rel) {
        boolean plain = rel instanceof Rel.Scan
                || rel instanceof Rel.Filter
                || rel instanceof Rel.Project
                || rel instanceof Rel.Join
                || rel instanceof Rel.Aggregate
                || rel instanceof Rel.Sort
                || rel instanceof Rel.Limit;
        return plain
                && rel.scalars().stream()
                        .allMatch(scalar -> scalar instanceof Scalar.AggregateCall
                                ? isHarmlessAggregate(scalar)
                                : isHarmless(scalar))
                && rel.inputs().stream().allMatch(Harmless::isHarmless);
    }

    private static boolean dividesByPositive(Scalar.Operation operation) {
        return (operation.operator().is("/") || operation.operator().is("%"))
                && EXACT_NUMBERS.contains(operation.type().oid())
                && Objects.requireNonNullElse(
                                Literals.integer(operation.operands().getLast()), 0L)
                        > 0;
    }

    private static boolean isComparison(FunctionRef function, String symbol) {
        return function.isBuiltIn() && COMPARISONS.contains(symbol);
    }

    private static boolean isHarmless(Scalar.Cast cast) {
        FunctionRef function = cast.function();
        int target = cast.type().oid();
        return cast.type().modifier() < 0
                && (function == null
                        ? cast.method() == Scalar.Cast.Method.RELABEL || target == Oid.TEXT
                        : function.isBuiltIn() && CASTS.contains(function.name()) && !isDocument(cast.value()));
    }

    private static boolean isDocument(Scalar value) {
        return value.type().oid() == Oid.JSONB;
    }

    /** Whether this is a call of an aggregate that takes any rows. {@code array_agg} of arrays does not. */
    static boolean isHarmlessAggregate(Scalar scalar) {
        return scalar instanceof Scalar.AggregateCall call
                && call.function().isBuiltIn()
                && AGGREGATES.contains(call.function().name())
                && !(call.function().is("array_agg")
                        && call.type().oid()
                                == call.arguments().getFirst().type().oid())
                && call.children().stream().allMatch(Harmless::isHarmless);
    }

    /** An object's keys must not be NULL, which literals are not. */
    private static boolean buildsObject(Scalar.Call call) {
        List<Scalar> arguments = call.arguments();
        return (call.function().is("json_build_object") || call.function().is("jsonb_build_object"))
                && IntStream.range(0, arguments.size())
                        .allMatch(index -> index % 2 == 1 || arguments.get(index) instanceof Scalar.Constant);
    }
}
