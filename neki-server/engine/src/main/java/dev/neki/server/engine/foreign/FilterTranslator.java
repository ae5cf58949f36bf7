package dev.neki.server.engine.foreign;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Calendar;
import dev.neki.eval.type.Numeric;
import dev.neki.eval.type.Oid;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.Datum;
import dev.neki.sidecar.connector.ForeignColumn;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes the router's filters as a connector's, with their parameters' values. The evaluator compares text only where
 * the collation goes by code point, which is what a {@link Condition} means.
 */
final class FilterTranslator {
    private static final Map<String, Condition.Operator> OPERATORS = Arrays.stream(Condition.Operator.values())
            .collect(Collectors.toMap(Condition.Operator::symbol, operator -> operator));
    private static final List<Integer> EXACT = List.of(Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC);
    private static final Set<Integer> STRINGS = Set.of(Oid.TEXT, Oid.VARCHAR);
    private static final LocalDateTime EPOCH = LocalDateTime.of(2000, 1, 1, 0, 0);
    private static final long FIRST_DAY = Calendar.toDays(LocalDate.of(1, 1, 1));
    private static final long LAST_DAY = Calendar.toDays(LocalDate.of(9999, 12, 31));

    /** Protocol buffers and the sources' parsers take only so much nesting. */
    private static final int MAX_DEPTH = 16;

    private final List<ForeignColumn> columns;
    private final EvalContext context;

    FilterTranslator(List<ForeignColumn> columns, EvalContext context) {
        this.columns = columns;
        this.context = context;
    }

    /** Returns the filter, unless it is more than comparisons of columns with values. */
    Optional<Condition> translate(Expr filter) {
        try {
            return condition(filter, 0);
        } catch (EvalException leftToTheRouter) {
            return Optional.empty();
        }
    }

    private Optional<Condition> condition(Expr filter, int depth) {
        if (depth > MAX_DEPTH) {
            return Optional.empty();
        }
        return switch (filter) {
            case Expr.And and ->
                all(and.operands(), term -> condition(term, depth + 1)).map(Condition.And::new);
            case Expr.Or or ->
                all(or.operands(), term -> condition(term, depth + 1)).map(Condition.Or::new);
            case Expr.Not not -> condition(not.operand(), depth + 1).map(Condition.Not::new);
            case Expr.IsNull(Expr.Field field) -> Optional.of(new Condition.IsNull(name(field)));
            case Expr.Field field ->
                Optional.of(new Condition.Compare(name(field), Condition.Operator.EQUAL, new Datum.Truth(true)));
            case Expr.Call call
            when OPERATORS.containsKey(call.function().symbol()) -> {
                String symbol = call.function().symbol();
                Expr left = call.arguments().getFirst();
                Expr right = call.arguments().getLast();
                yield compare(left, symbol, right).or(() -> compare(right, mirrored(symbol), left));
            }
            case Expr.Quantified test
            when test.operator().symbol().equals(test.all() ? "<>" : "=") ->
                in(test).map(in -> test.all() ? new Condition.Not(in) : in);
            default -> Optional.empty();
        };
    }

    private Optional<Condition> compare(Expr column, String symbol, Expr value) {
        Expr.Field field = field(column, value.type());
        boolean orders = !symbol.equals("=") && !symbol.equals("<>");
        if (field == null || !ExprTrees.readsNoField(value) || (orders && value.type() == Oid.UUID)) {
            return Optional.empty();
        }
        return datum(Evaluator.valueOf(value, context), value.type())
                .map(datum -> new Condition.Compare(name(field), requireNonNull(OPERATORS.get(symbol)), datum));
    }

    private Optional<Condition> in(Expr.Quantified test) {
        int type = test.operator().argumentTypes().getLast();
        Expr.Field field = field(test.left(), type);
        if (field == null
                || !ExprTrees.readsNoField(test.array())
                || !(Evaluator.valueOf(test.array(), context) instanceof ArrayValue array)) {
            return Optional.empty();
        }
        return all(array.elements(), element -> datum(element, type))
                .map(values -> new Condition.In(name(field), values));
    }

    /** Returns the column beneath casts that keep its value, if it compares with this type as with its own. */
    private static Expr.@Nullable Field field(Expr operand, int other) {
        if (!areAlike(operand.type(), other)) {
            return null;
        }
        if (operand instanceof Expr.Call cast
                && cast.function().symbol().equals("::")
                && cast.arguments().size() == 1) {
            Expr inner = cast.arguments().getFirst();
            return EXACT.indexOf(inner.type()) <= EXACT.indexOf(cast.type()) ? field(inner, other) : null;
        }
        return operand instanceof Expr.Field field ? field : null;
    }

    private static boolean areAlike(int first, int second) {
        return first == second
                || EXACT.containsAll(List.of(first, second))
                || STRINGS.containsAll(List.of(first, second));
    }

    private static Optional<Datum> datum(@Nullable Object value, int type) {
        return Optional.ofNullable(
                switch (value) {
                    case Boolean truth -> new Datum.Truth(truth);
                    case Long whole when EXACT.contains(type) -> new Datum.Exact(BigDecimal.valueOf(whole));
                    case Numeric number when number.isFinite() -> new Datum.Exact(number.decimal());
                    case Double number
                    when type == Oid.FLOAT8 && Double.isFinite(number) -> new Datum.Approximate(number);
                    case String text when STRINGS.contains(type) -> new Datum.Text(text);
                    case UUID uuid -> new Datum.Uuid(uuid);
                    case Long days when type == Oid.DATE && isCommon(days) -> new Datum.Day(Calendar.toDate(days));
                    case Long micros
                    when (type == Oid.TIMESTAMP || type == Oid.TIMESTAMPTZ)
                            && isCommon(Math.floorDiv(micros, Calendar.DAY)) -> {
                        LocalDateTime time = EPOCH.plus(micros, ChronoUnit.MICROS);
                        yield type == Oid.TIMESTAMP
                                ? new Datum.Naive(time)
                                : new Datum.Zoned(time.toInstant(ZoneOffset.UTC));
                    }
                    case null, default -> null;
                });
    }

    private static boolean isCommon(long days) {
        return days >= FIRST_DAY && days <= LAST_DAY;
    }

    private static String mirrored(String symbol) {
        return switch (symbol) {
            case "<", "<=" -> symbol.replace('<', '>');
            case ">", ">=" -> symbol.replace('>', '<');
            default -> symbol;
        };
    }

    private String name(Expr.Field field) {
        return columns.get(field.index()).name();
    }

    private static <A extends @Nullable Object, B> Optional<List<B>> all(
            List<A> items, Function<A, Optional<B>> translate) {
        List<B> results =
                items.stream().flatMap(item -> translate.apply(item).stream()).toList();
        return results.size() == items.size() ? Optional.of(results) : Optional.empty();
    }
}
