package dev.neki.planner.bound;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A query used as a value. It is correlated if {@link Trees#freeColumns(Rel)} finds any in it. */
public sealed interface Subquery extends Scalar {
    Rel query();

    Subquery withQuery(Rel newQuery);

    @Override
    default Scalar map(UnaryOperator<Scalar> rewrite) {
        return this;
    }

    /**
     * Marks the copies of a volatile subquery in {@code SET (a, b) = (SELECT …)}, of which each assignment has its own. Only one of
     * them may run, and it gives the values of all.
     *
     * @param id the same in all copies
     * @param columns all outputs of this copy
     */
    record SharedRow(int id, List<Column> columns) {
        public boolean isCopyOf(@Nullable SharedRow other) {
            return other != null && other.id == id;
        }
    }

    /** The column's value in the only row: NULL if there is no row, and an error if there are several. */
    record Single(Rel query, Column column, @Nullable SharedRow shared) implements Subquery {
        public Single(Rel query, Column column) {
            this(query, column, null);
        }

        @Override
        public SqlType type() {
            return column.type();
        }

        @Override
        public Subquery withQuery(Rel newQuery) {
            return new Single(newQuery, column, shared);
        }
    }

    /** EXISTS. */
    record Exists(Rel query) implements Subquery {
        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        @Override
        public Subquery withQuery(Rel newQuery) {
            return new Exists(newQuery);
        }
    }

    /** {@code ARRAY(query)}, in the query's order. */
    record Collect(Rel query, Column column, SqlType type) implements Subquery {
        @Override
        public Subquery withQuery(Rel newQuery) {
            return new Collect(newQuery, column, type);
        }
    }

    /**
     * {@code (values) operator ANY (query)}, or {@code ALL}. IN is {@code = ANY}, and NOT IN is a {@link Scalar.Not} of
     * that. The three lists run in parallel, and several values compare as a row.
     */
    record Quantified(List<Scalar> values, List<OperatorRef> operators, boolean all, Rel query, List<Column> columns)
            implements Subquery {
        @Override
        public SqlType type() {
            return SqlType.BOOLEAN;
        }

        /** Returns each value compared with its column. Under {@code =}, a row matches if all of these hold. */
        public List<Scalar> comparisons() {
            List<Scalar> comparisons = new ArrayList<>();
            for (int index = 0; index < values.size(); index++) {
                List<Scalar> operands = List.of(values.get(index), columns.get(index));
                comparisons.add(new Operation(operators.get(index), operands, SqlType.BOOLEAN));
            }
            return comparisons;
        }

        @Override
        public Subquery withQuery(Rel newQuery) {
            return new Quantified(values, operators, all, newQuery, columns);
        }

        @Override
        public Scalar map(UnaryOperator<Scalar> rewrite) {
            return new Quantified(Lists.map(values, rewrite), operators, all, query, columns);
        }
    }
}
