package dev.neki.eval.operator;

import dev.neki.eval.aggregate.AggregateCall;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprPrinter;
import dev.neki.eval.type.Oid;
import java.util.Locale;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One call over a window, on the fields of its input. */
public sealed interface WindowFunction {
    /** Returns the type of its result. */
    int type();

    /** Returns the text for EXPLAIN. */
    String print(IntFunction<String> fieldNames);

    /** The functions that tell a row's place in its partition. */
    enum Ranking implements WindowFunction {
        ROW_NUMBER,
        RANK,
        DENSE_RANK,
        PERCENT_RANK,
        CUME_DIST;

        @Override
        public int type() {
            return this == PERCENT_RANK || this == CUME_DIST ? Oid.FLOAT8 : Oid.INT8;
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            return name().toLowerCase(Locale.ROOT) + "()";
        }
    }

    /** {@code ntile}, for a positive number of buckets. */
    record Ntile(long buckets) implements WindowFunction {
        @Override
        public int type() {
            return Oid.INT4;
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            return "ntile(" + buckets + ")";
        }
    }

    /**
     * A value of one row of the frame: {@code nth_value}, {@code first_value}, {@code last_value}, and over a frame of one row
     * {@code lag} and {@code lead}.
     *
     * @param place that of the row in the frame, from 1, or {@link #LAST}
     * @param otherwise what the current row gives if the frame has no such row; without it, NULL
     */
    record NthValue(
            Expr value, long place, Frame frame, @Nullable Expr otherwise) implements WindowFunction {
        public static final long LAST = 0;

        @Override
        public int type() {
            return value.type();
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            String argument = ExprPrinter.print(value, fieldNames);
            if (place == 1 && frame.equals(Frame.ofRow(frame.first()))) {
                return "%s(%s, %d%s)"
                        .formatted(
                                frame.first() < 0 ? "lag" : "lead",
                                argument,
                                Math.abs(frame.first()),
                                otherwise == null ? "" : ", " + ExprPrinter.print(otherwise, fieldNames));
            }
            return (place == LAST ? "last_value(" + argument : "nth_value(" + argument + ", " + place) + ")"
                    + frame.print();
        }
    }

    /** An aggregate without DISTINCT. Each time that the start of its frame moves, it begins again. */
    record Aggregate(AggregateCall call, Frame frame) implements WindowFunction {
        @Override
        public int type() {
            return call.type();
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            return call.print(fieldNames) + frame.print();
        }
    }
}
