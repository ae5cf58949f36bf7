package dev.neki.planner.bound;

import dev.neki.planner.catalog.Volatility;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A typed expression. Implicit casts are nodes, so each operand has the type that its operator takes.
 *
 * <p>Syntax that only abbreviates is gone: BETWEEN is two comparisons, an IN list is an {@link ArrayComparison}, row
 * equality is an {@link And}, and {@code CURRENT_DATE} and the like are calls and casts of {@code now()}.
 */
public sealed interface Scalar extends ScalarParent
        permits Column,
                Subquery,
                Scalar.Constant,
                Scalar.Parameter,
                Scalar.Call,
                Scalar.Operation,
                Scalar.Cast,
                Scalar.Collate,
                Scalar.And,
                Scalar.Or,
                Scalar.Not,
                Scalar.Is,
                Scalar.DistinctFrom,
                Scalar.Case,
                Scalar.Choice,
                Scalar.NullIf,
                Scalar.ArrayComparison,
                Scalar.ArrayOf,
                Scalar.Row,
                Scalar.AggregateCall,
                Scalar.Grouping,
                Scalar.WindowCall,
                Scalar.Default,
                Scalar.Opaque {
    Constant TRUE = Constant.of("true", SqlType.BOOLEAN);
    Constant FALSE = Constant.of("false", SqlType.BOOLEAN);

    SqlType type();

    /**
     * A literal. Equality ignores the position.
     *
     * @param text what the type's input function is to read, as written and not yet checked; null for NULL
     * @param position where the literal stands in the statement, as the parser counts; -1 if it is not there
     */
    record Constant(@Nullable String text, SqlType type, int position) implements Scalar {
        public static Constant of(@Nullable String text, SqlType type) {
            return new Constant(text, type, -1);
        }

        @Override
        public List<Scalar> children() {
            return List.of();
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return this;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Constant that && Objects.equals(text, that.text) && type.equals(that.type);
        }

        @Override
        public int hashCode() {
            return Objects.hash(text, type);
        }
    }

    /** A value bound at execution. The client's count from 1; a planner may add its own after them. */
    record Parameter(int number, SqlType type) implements Scalar {
        @Override
        public List<Scalar> children() {
            return List.of();
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return this;
        }
    }

    /** A call of a plain function. Arguments that take their defaults are absent. */
    record Call(FunctionRef function, List<Scalar> arguments, Arguments notation, SqlType type) implements Scalar {
        public Call(FunctionRef function, List<Scalar> arguments, SqlType type) {
            this(function, arguments, Arguments.POSITIONAL, type);
        }

        @Override
        public List<Scalar> children() {
            return arguments;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Call(function, Lists.map(arguments, rewrite), notation, type);
        }
    }

    /** A prefix operator with one operand, or an infix one with two. */
    record Operation(OperatorRef operator, List<Scalar> operands, SqlType type) implements Scalar {
        @Override
        public List<Scalar> children() {
            return operands;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Operation(operator, Lists.map(operands, rewrite), type);
        }
    }

    /**
     * A conversion to {@code type}.
     *
     * @param function what converts the value, or each element; null if no function does or only the modifier changes
     * @param explicit whether a string that is too long is cut, as by CAST; otherwise that is an error
     */
    record Cast(
            Scalar value,
            SqlType type,
            Method method,
            @Nullable FunctionRef function,
            boolean explicit) implements Scalar {
        /**
         * How the value changes. {@code RELABEL} keeps the bytes, and {@code DOMAIN} also checks constraints.
         * {@code MODIFIER} keeps the type, and rounds, pads or cuts the value to the new modifier.
         */
        public enum Method {
            RELABEL,
            MODIFIER,
            FUNCTION,
            THROUGH_TEXT,
            ELEMENTS,
            DOMAIN,
            OTHER
        }

        @Override
        public List<Scalar> children() {
            return List.of(value);
        }

        @Override
        @SuppressWarnings("ReferenceEquality") // A long VALUES list has a cast in nearly every row.
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            Scalar mapped = rewrite.apply(value);
            return mapped == value ? this : new Cast(mapped, type, method, function, explicit);
        }
    }

    /** An explicit COLLATE; the collation is that of {@code type}. */
    record Collate(Scalar value, SqlType type) implements Scalar {
        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Collate(rewrite.apply(value), type);
        }
    }

    /** A conjunction. */
    record And(List<Scalar> terms) implements Scalar {
        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public List<Scalar> children() {
            return terms;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new And(Lists.map(terms, rewrite));
        }
    }

    /** A disjunction. */
    record Or(List<Scalar> terms) implements Scalar {
        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public List<Scalar> children() {
            return terms;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Or(Lists.map(terms, rewrite));
        }
    }

    /** A negation. */
    record Not(Scalar value) implements Scalar {
        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Not(rewrite.apply(value));
        }
    }

    /** {@code IS [NOT] NULL}, {@code TRUE} or {@code FALSE}. On a composite value the null tests look at each field. */
    record Is(Scalar value, Test test) implements Scalar {
        /** What is tested. {@code IS UNKNOWN} is {@code NULL}. */
        public enum Test {
            NULL,
            NOT_NULL,
            TRUE,
            NOT_TRUE,
            FALSE,
            NOT_FALSE
        }

        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Is(rewrite.apply(value), test);
        }
    }

    /** {@code IS DISTINCT FROM}. Its opposite is a {@link Not} of this. */
    record DistinctFrom(OperatorRef equality, Scalar left, Scalar right) implements Scalar {
        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new DistinctFrom(equality, rewrite.apply(left), rewrite.apply(right));
        }
    }

    /** A searched CASE. A simple one is rewritten to this, or is {@link Opaque} if its operand must not be repeated. */
    record Case(List<When> branches, Scalar otherwise, SqlType type) implements Scalar {
        /** One branch. */
        public record When(Scalar condition, Scalar result) {}

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Case(
                    Lists.map(branches, when -> new When(rewrite.apply(when.condition), rewrite.apply(when.result))),
                    rewrite.apply(otherwise),
                    type);
        }
    }

    /** COALESCE, GREATEST or LEAST. */
    record Choice(Kind kind, List<Scalar> values, SqlType type) implements Scalar {
        /** Which value is chosen. */
        public enum Kind {
            COALESCE,
            GREATEST,
            LEAST
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Choice(kind, Lists.map(values, rewrite), type);
        }
    }

    /** NULLIF. */
    record NullIf(OperatorRef equality, Scalar left, Scalar right, SqlType type) implements Scalar {
        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new NullIf(equality, rewrite.apply(left), rewrite.apply(right), type);
        }
    }

    /** {@code value operator ANY (array)}, or {@code ALL}. An IN list has an {@link ArrayOf} as its array. */
    record ArrayComparison(OperatorRef operator, boolean all, Scalar value, Scalar array) implements Scalar {
        @Override
        public List<Scalar> children() {
            return List.of(value, array);
        }

        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new ArrayComparison(operator, all, rewrite.apply(value), rewrite.apply(array));
        }
    }

    /** {@code ARRAY[...]}. Elements that are arrays add a dimension. */
    record ArrayOf(List<Scalar> elements, SqlType type) implements Scalar {
        @Override
        public List<Scalar> children() {
            return elements;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new ArrayOf(Lists.map(elements, rewrite), type);
        }
    }

    /**
     * A row value, of a named composite type or {@code record}.
     *
     * @param names the field names of a {@code record} that is a subquery's whole row; otherwise empty
     */
    record Row(List<Scalar> fields, List<String> names, SqlType type) implements Scalar {
        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Row(Lists.map(fields, rewrite), names, type);
        }
    }

    /**
     * A call of an aggregate, which stands only at the top of a value of {@link Rel.Aggregate}.
     *
     * @param arguments none for {@code count(*)}; the direct arguments if {@code withinGroup}
     */
    record AggregateCall(
            FunctionRef function,
            List<Scalar> arguments,
            Arguments notation,
            boolean distinct,
            List<SortKey> order,
            boolean withinGroup,
            @Nullable Scalar filter,
            SqlType type)
            implements Scalar {
        public AggregateCall(FunctionRef function, List<Scalar> arguments, SqlType type) {
            this(function, arguments, Arguments.POSITIONAL, false, List.of(), false, null, type);
        }

        public AggregateCall withFilter(@Nullable Scalar newFilter) {
            return new AggregateCall(function, arguments, notation, distinct, order, withinGroup, newFilter, type);
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new AggregateCall(
                    function,
                    Lists.map(arguments, rewrite),
                    notation,
                    distinct,
                    SortKey.map(order, rewrite),
                    withinGroup,
                    Lists.optional(filter, rewrite),
                    type);
        }
    }

    /** {@code GROUPING(...)}, which stands where an {@link AggregateCall} may. Each of its keys is a key's value. */
    record Grouping(List<Scalar> keys) implements Scalar {
        @Override
        public SqlType type() {
            return SqlType.INTEGER;
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Grouping(Lists.map(keys, rewrite));
        }
    }

    /** A call with OVER, which stands only at the top of a value of {@link Rel.Window}. */
    record WindowCall(
            FunctionRef function,
            List<Scalar> arguments,
            Arguments notation,
            @Nullable Scalar filter,
            WindowSpec window,
            SqlType type)
            implements Scalar {
        /** Rewrites only the offsets of its frame. */
        public WindowCall mapOffsets(UnaryOperator<Scalar> rewrite) {
            WindowFrame frame = Lists.optional(window.frame(), own -> own.map(rewrite));
            return new WindowCall(
                    function,
                    arguments,
                    notation,
                    filter,
                    new WindowSpec(window.partition(), window.order(), frame),
                    type);
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new WindowCall(
                    function,
                    Lists.map(arguments, rewrite),
                    notation,
                    Lists.optional(filter, rewrite),
                    window.map(rewrite),
                    type);
        }
    }

    /** The keyword DEFAULT, as a whole value of an INSERT's VALUES or of a SET. */
    record Default(SqlType type) implements Scalar {
        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return this;
        }
    }

    /**
     * Syntax that only Postgres evaluates: subscripts, field selection, ordered row comparison, XML, SQL/JSON.
     *
     * @param volatility that of the construct itself, apart from its operands
     */
    record Opaque(Template template, SqlType type, Volatility volatility) implements Scalar {
        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Opaque(template.map(rewrite), type, volatility);
        }
    }
}
