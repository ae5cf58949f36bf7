package dev.neki.planner.typing;

import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.clock.NowLiteral;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds typed expressions from Postgres's own operators and functions, with the implicit casts that they need. A call
 * that does not resolve throws {@link dev.neki.planner.plan.BindException}.
 */
public final class Expressions {
    /** Every date and time type reads this form, under any DateStyle. */
    private static final String TIME_FORMAT = "YYYY-MM-DD HH24:MI:SS.USTZH:TZM";

    private final Conversions conversions;
    private final OperatorResolver operators;
    private final FunctionResolver functions;

    public Expressions(Catalog catalog) {
        TypeRules rules = new TypeRules(catalog);
        conversions = new Conversions(rules, parameter -> {});
        operators = new OperatorResolver(rules, conversions, List.of(PgSchema.CATALOG));
        functions = new FunctionResolver(rules, conversions, List.of(PgSchema.CATALOG));
    }

    public Scalar.Operation operator(String symbol, Scalar left, Scalar right) {
        return operators.apply(PgSchema.CATALOG, symbol, List.of(left, right));
    }

    /** Builds {@code left IS NOT DISTINCT FROM right}. */
    public Scalar notDistinct(Scalar left, Scalar right) {
        Scalar.Operation equal = operator("=", left, right);
        return new Scalar.Not(new Scalar.DistinctFrom(
                equal.operator(), equal.operands().getFirst(), equal.operands().getLast()));
    }

    /** Builds {@code value = ANY (array)}. */
    public Scalar equalsAny(Scalar value, Scalar array) {
        return operators.applyToArray(PgSchema.CATALOG, "=", false, value, array);
    }

    /** Builds a call, which is a {@link Scalar.AggregateCall} if the function is an aggregate. */
    public Scalar call(String name, List<Scalar> arguments) {
        ResolvedCall call = functions.resolve(PgSchema.CATALOG, name, arguments, Arguments.POSITIONAL);
        return call.definition().kind() == PgFunction.Kind.AGGREGATE
                ? new Scalar.AggregateCall(call.function(), call.arguments(), call.type())
                : new Scalar.Call(call.function(), call.arguments(), call.type());
    }

    public Scalar call(String name, Scalar... arguments) {
        return call(name, List.of(arguments));
    }

    /** Builds {@code row_number()} over a window. */
    public Scalar rowNumber(List<Scalar> partition, List<SortKey> order) {
        ResolvedCall call = functions.resolve(PgSchema.CATALOG, "row_number", List.of(), Arguments.POSITIONAL);
        return new Scalar.WindowCall(
                call.function(),
                List.of(),
                Arguments.POSITIONAL,
                null,
                new WindowSpec(partition, order, null),
                call.type());
    }

    /** Converts as CAST does, and returns a value that has the type already as it is. */
    public Scalar cast(Scalar value, SqlType type) {
        return conversions.cast(value, type);
    }

    /** Returns the text of a date or time type, with a time in place of the word {@code now}. */
    public Scalar spellingOutNow(Scalar text, int type, Scalar time) {
        List<Scalar> arguments = new ArrayList<>(List.of(
                text,
                Scalar.Constant.of(NowLiteral.pattern(type).pattern(), SqlType.TEXT),
                call("to_char", time, Scalar.Constant.of(TIME_FORMAT, SqlType.TEXT))));
        if (NowLiteral.hasParts(type)) {
            arguments.add(Scalar.Constant.of("g", SqlType.TEXT));
        }
        return call("regexp_replace", arguments);
    }

    /** Converts as storing in a column of the type does. */
    public Scalar assign(Scalar value, SqlType type) {
        return conversions.assign(value, type, "the value");
    }

    public static FunctionRef reference(PgFunction function) {
        return new FunctionRef(
                function.oid(),
                function.schema(),
                function.name(),
                function.volatility(),
                function.strict(),
                function.returnsSet());
    }

    static FunctionRef unresolved(String schema, List<PgFunction> candidates) {
        Volatility worst = candidates.stream().map(PgFunction::volatility).reduce(Volatility.IMMUTABLE, Scalars::worse);
        boolean builtIn = candidates.stream().allMatch(each -> each.schema().equals(PgSchema.CATALOG));
        return new FunctionRef(
                0,
                builtIn ? PgSchema.CATALOG : schema,
                candidates.getFirst().name(),
                worst,
                false,
                candidates.stream().anyMatch(PgFunction::returnsSet));
    }

    static List<Integer> typesOf(List<Scalar> values) {
        return values.stream().map(value -> value.type().oid()).toList();
    }
}
