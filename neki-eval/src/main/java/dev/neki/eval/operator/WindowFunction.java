package dev.neki.eval.operator;

import dev.neki.eval.aggregate.AggregateCall;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.type.Oid;
import java.util.Locale;
import java.util.function.IntFunction;

/** One call over a window, on the fields of its input. */
public sealed interface WindowFunction {
    /** Returns the type of its result. */
    int type();

    /** Returns the text for EXPLAIN. */
    String print(IntFunction<String> fieldNames);

    /** The functions that number rows. */
    enum Ranking implements WindowFunction {
        ROW_NUMBER,
        RANK,
        DENSE_RANK;

        @Override
        public int type() {
            return Oid.INT8;
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            return name().toLowerCase(Locale.ROOT) + "()";
        }
    }

    /** A field of the row before, or NULL in the first row of a partition. */
    record Lag(Expr.Field value) implements WindowFunction {
        @Override
        public int type() {
            return value.type();
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            return "lag(" + fieldNames.apply(value.index()) + ")";
        }
    }

    /** An aggregate without DISTINCT over the default frame, which is the partition up to the last row that ties with this one. */
    record Aggregate(AggregateCall call) implements WindowFunction {
        @Override
        public int type() {
            return call.type();
        }

        @Override
        public String print(IntFunction<String> fieldNames) {
            return call.print(fieldNames);
        }
    }
}
