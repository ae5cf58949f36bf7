package dev.neki.planner.bound;

import dev.neki.planner.catalog.Volatility;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A relational operator.
 *
 * <p>A SELECT binds to this stack, of which it has the layers that it needs, from the top: With, Project, Limit, Lock,
 * Sort, Distinct, Project, Window, Filter (HAVING), Aggregate, Filter (WHERE), and the FROM clause. Project, Filter,
 * Limit, Lock and With keep the order of their input.
 */
public sealed interface Rel
        permits Modification,
                RouterRel,
                Rel.Scan,
                Rel.ViewScan,
                Rel.Values,
                Rel.FunctionScan,
                Rel.Input,
                Rel.CteScan,
                Rel.Unary,
                Rel.Join,
                Rel.SetOperation,
                Rel.With {
    List<Column> outputs();

    /** Returns this node with one rewrite applied to each of its inputs, and the other to each of its expressions. */
    Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars);

    /** Does as {@link #map}, but returns this very node if no part changes, so that what is known about it still counts. */
    @SuppressWarnings("ReferenceEquality") // Comparing whole subtrees would cost more than it saves.
    default Rel remap(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
        boolean[] changed = {false};
        Rel mapped = map(
                input -> {
                    Rel result = inputs.apply(input);
                    changed[0] |= result != input;
                    return result;
                },
                scalar -> {
                    Scalar result = scalars.apply(scalar);
                    changed[0] |= result != scalar;
                    return result;
                });
        return changed[0] ? mapped : this;
    }

    default List<Rel> inputs() {
        List<Rel> inputs = new ArrayList<>();
        remap(
                input -> {
                    inputs.add(input);
                    return input;
                },
                UnaryOperator.identity());
        return inputs;
    }

    /** Returns the expressions of this node alone. */
    default List<Scalar> scalars() {
        List<Scalar> scalars = new ArrayList<>();
        mapScalars(scalar -> {
            scalars.add(scalar);
            return scalar;
        });
        return scalars;
    }

    default Rel mapInputs(UnaryOperator<Rel> rewrite) {
        return inputs().isEmpty() ? this : remap(rewrite, UnaryOperator.identity());
    }

    default Rel mapScalars(UnaryOperator<Scalar> rewrite) {
        return remap(UnaryOperator.identity(), rewrite);
    }

    default Rel withInputs(List<Rel> newInputs) {
        Iterator<Rel> next = newInputs.iterator();
        return mapInputs(old -> next.next());
    }

    /** A node with one input. Unless it says otherwise, it has that input's columns. */
    sealed interface Unary extends Rel
            permits Filter,
                    Project,
                    Aggregate,
                    Window,
                    Distinct,
                    Sort,
                    Limit,
                    Lock,
                    RouterRel.Apply,
                    RouterRel.GroupLimit {
        Rel input();

        @Override
        default List<Rel> inputs() {
            return List.of(input());
        }

        @Override
        default List<Column> outputs() {
            return input().outputs();
        }
    }

    /**
     * Reads a table, a sequence, a materialized view or a system view.
     *
     * @param id tells apart two scans of one table, for {@link Lock}
     * @param columns all of the table's own, then the system columns and the whole row if the statement uses them
     * @param sample the TABLESAMPLE clause
     */
    record Scan(
            int id,
            TableRef table,
            String alias,
            List<TableColumn> columns,
            boolean only,
            @Nullable Template sample) implements Rel {
        /** Returns this scan on behalf of a role, or with null as the statement's own. */
        public Scan readBy(@Nullable String reader) {
            return new Scan(id, table.readBy(reader), alias, columns, only, sample);
        }

        /** Whether a connector reads the table, so that no shard can. */
        public boolean isForeign() {
            return table.access() != null;
        }

        public Scan withColumns(List<TableColumn> newColumns) {
            return new Scan(id, table, alias, newColumns, only, sample);
        }

        @Override
        public List<Scalar> scalars() {
            return sample == null ? List.of() : sample.operands();
        }

        @Override
        public List<Column> outputs() {
            return Lists.of(columns, TableColumn::column);
        }

        @Override
        public List<Rel> inputs() {
            return List.of();
        }

        @Override
        public Scan map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Scan(id, table, alias, columns, only, Lists.optional(sample, clause -> clause.map(scalars)));
        }
    }

    /**
     * Reads a view by its name, because its owner's rights or a security barrier apply and so it cannot be expanded.
     * A shard may run it where that shard could run the whole definition unchanged.
     *
     * @param outputs the view's columns in order, each of them an output of the definition
     * @param definition the view's query with its owner's rights. It is not an input, and is not written as SQL
     */
    record ViewScan(int id, TableRef view, String alias, List<Column> outputs, Rel definition) implements Rel {
        public ViewScan withDefinition(Rel newDefinition) {
            return new ViewScan(id, view, alias, outputs, newDefinition);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return this;
        }
    }

    /**
     * Rows of expressions; there may be no rows, or no columns.
     *
     * @param scalars the different cells that are not {@linkplain Scalars#isInert inert}. A list may have many thousands
     *     of rows and a tree is walked dozens of times, so walks see only these. A rewrite sees every cell
     */
    record Values(List<Column> outputs, List<List<Scalar>> rows, List<Scalar> scalars) implements Rel {
        /** What a SELECT without FROM reads. */
        public static final Values ONE_ROW = new Values(List.of(), List.of(List.of()));

        public Values(List<Column> outputs, List<List<Scalar>> rows) {
            this(
                    outputs,
                    rows,
                    rows.stream()
                            .flatMap(List::stream)
                            .filter(cell -> !Scalars.isInert(cell))
                            .distinct()
                            .toList());
        }

        @Override
        public List<Rel> inputs() {
            return List.of();
        }

        /** Returns every cell, row by row. */
        public Stream<Scalar> cells() {
            return rows.stream().flatMap(List::stream);
        }

        @Override
        @SuppressWarnings("ReferenceEquality") // Lists.map returns the very list if nothing changes.
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> rewrite) {
            List<List<Scalar>> mapped = Lists.map(rows, row -> Lists.map(row, rewrite));
            return mapped == rows ? this : new Values(outputs, mapped);
        }
    }

    /**
     * A FROM item that is computed: a function, {@code ROWS FROM}, XMLTABLE or JSON_TABLE.
     *
     * @param outputs the columns of each item in turn, then the ordinality. None may be pruned.
     */
    record FunctionScan(String alias, List<Item> items, boolean ordinality, List<Column> outputs) implements Rel {
        /** One function, which yields {@code width} columns. */
        public record Item(Scalar call, int width, Form form) {}

        /** How an item is written: a call, a call with a column definition list, or a construct of its own. */
        public enum Form {
            CALL,
            DECLARED_RECORD,
            TABLE_SYNTAX
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            List<Item> mapped = Lists.map(items, item -> new Item(scalars.apply(item.call), item.width, item.form));
            return new FunctionScan(alias, mapped, ordinality, outputs);
        }
    }

    /** Rows that the router sends along with the statement, as one bound array for each column. */
    record Input(int id, List<Column> outputs) implements Rel {
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return this;
        }
    }

    /** Reads the {@link Cte} with the given id. The outputs match its columns by position, so none may be pruned. */
    record CteScan(int cte, String alias, List<Column> outputs) implements Rel {
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return this;
        }
    }

    /** Keeps the rows for which the condition is true. */
    record Filter(Rel input, Scalar condition) implements Unary {
        @Override
        public List<Scalar> scalars() {
            return List.of(condition);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Filter(inputs.apply(input), scalars.apply(condition));
        }
    }

    /** Computes exactly these columns. */
    record Project(Rel input, List<Assignment> assignments) implements Unary {
        /** Returns the projection that only selects {@code columns}. */
        public static Project keeping(Rel input, List<Column> columns) {
            return new Project(
                    input, columns.stream().distinct().map(Assignment::identity).toList());
        }

        /** Returns the projection that has all of the input's columns, and {@code more}. */
        public static Project adding(Rel input, List<Assignment> more) {
            return new Project(input, Lists.concat(keeping(input, input.outputs()).assignments, more));
        }

        /** Returns the value of each column. */
        public Map<Column, Scalar> values() {
            return Assignment.byColumn(assignments);
        }

        /** Tells whether a set-returning call makes this yield other than one row for each row of its input. */
        public boolean returnsSet() {
            return assignments.stream().anyMatch(assignment -> Scalars.returnsSet(assignment.value()));
        }

        @Override
        public List<Column> outputs() {
            return Assignment.columns(assignments);
        }

        @Override
        public List<Scalar> scalars() {
            return Lists.of(assignments, Assignment::value);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Project(inputs.apply(input), Assignment.map(assignments, scalars));
        }
    }

    /** A join. The right side may use columns of the left, which makes it lateral. */
    record Join(Join.Kind kind, Rel left, Rel right, Scalar condition) implements Rel {
        /** The binder makes no {@code SEMI} or {@code ANTI}; those mean EXISTS and NOT EXISTS, and yield the left only. */
        public enum Kind {
            INNER,
            LEFT,
            RIGHT,
            FULL,
            SEMI,
            ANTI
        }

        public boolean isLateral() {
            Set<Column> outer = Trees.freeColumns(right);
            return !outer.isEmpty() && left.outputs().stream().anyMatch(outer::contains);
        }

        @Override
        public List<Column> outputs() {
            return kind == Join.Kind.SEMI || kind == Join.Kind.ANTI
                    ? left.outputs()
                    : Lists.concat(left.outputs(), right.outputs());
        }

        @Override
        public List<Rel> inputs() {
            return List.of(left, right);
        }

        @Override
        public List<Scalar> scalars() {
            return List.of(condition);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Join(kind, inputs.apply(left), inputs.apply(right), scalars.apply(condition));
        }
    }

    /**
     * Groups rows. With no keys and no grouping sets it yields exactly one row.
     *
     * @param keys a plain column passes through under its own id, except under grouping sets, which can make it NULL
     * @param groupingSets sets of the keys' columns, with ROLLUP and CUBE expanded; empty for a plain GROUP BY
     * @param aggregates each an {@link Scalar.AggregateCall} or, with grouping sets, a {@link Scalar.Grouping}
     */
    record Aggregate(Rel input, List<Assignment> keys, List<List<Column>> groupingSets, List<Assignment> aggregates)
            implements Unary {
        @Override
        public List<Scalar> scalars() {
            return Lists.of(Lists.concat(keys, aggregates), Assignment::value);
        }

        @Override
        public List<Column> outputs() {
            return Assignment.columns(Lists.concat(keys, aggregates));
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Aggregate(
                    inputs.apply(input),
                    Assignment.map(keys, scalars),
                    groupingSets,
                    Assignment.map(aggregates, scalars));
        }
    }

    /** Adds a column for each {@link Scalar.WindowCall}. */
    record Window(Rel input, List<Assignment> calls) implements Unary {
        @Override
        public List<Column> outputs() {
            return Lists.concat(input.outputs(), Assignment.columns(calls));
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Window(inputs.apply(input), Assignment.map(calls, scalars));
        }
    }

    /**
     * Keeps one row for each value of the keys. For a plain DISTINCT the keys are all the columns.
     *
     * @param order for DISTINCT ON, the row kept is the first in this order, which starts with the keys if it is not
     *     empty. The output is in no order: a {@link Sort} above says that.
     */
    record Distinct(Rel input, List<Scalar> keys, List<SortKey> order) implements Unary {
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Distinct(inputs.apply(input), Lists.map(keys, scalars), SortKey.map(order, scalars));
        }
    }

    /** Orders rows. The binder makes each key a column. */
    record Sort(Rel input, List<SortKey> keys) implements Unary {
        @Override
        public List<Scalar> scalars() {
            return Lists.of(keys, SortKey::value);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Sort(inputs.apply(input), SortKey.map(keys, scalars));
        }
    }

    /**
     * LIMIT and OFFSET, both of type bigint. A NULL value counts as an absent one.
     *
     * @param ties for WITH TIES, the keys of the sort below; otherwise empty
     */
    record Limit(
            Rel input, @Nullable Scalar count, @Nullable Scalar offset, List<SortKey> ties) implements Unary {
        private static final Scalar UNKNOWN = new Scalar.Opaque(
                Template.builder().text("(SELECT NULL::bigint)").build(), SqlType.BIGINT, Volatility.STABLE);

        /** Returns all of the input's rows behind {@code OFFSET 0}, which Postgres lets no condition pass. */
        public static Limit barrier(Rel input) {
            return new Limit(input, null, Scalar.Constant.of("0", SqlType.BIGINT), List.of());
        }

        /**
         * Returns all of the input's rows, from a plan that starts fast. Postgres takes a limit that it cannot estimate for a tenth
         * of the rows, and so prefers an index to a sort.
         */
        public static Limit fastStart(Rel input) {
            return new Limit(input, UNKNOWN, null, List.of());
        }

        public boolean isFastStart() {
            return UNKNOWN.equals(count);
        }

        public boolean isBarrier() {
            return count == null && Scalar.Constant.of("0", SqlType.BIGINT).equals(offset);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Limit(
                    inputs.apply(input),
                    Lists.optional(count, scalars),
                    Lists.optional(offset, scalars),
                    SortKey.map(ties, scalars));
        }
    }

    /** FOR UPDATE and the like: locks the rows of the given scans that lie behind each row that passes. */
    record Lock(Rel input, List<Target> targets) implements Unary {
        /** The lock on the {@link Scan} or {@link ViewScan} whose id is {@code scan}. */
        public record Target(int scan, Strength strength, Waiting waiting) {}

        /** The row lock modes, weakest first. */
        public enum Strength {
            KEY_SHARE,
            SHARE,
            NO_KEY_UPDATE,
            UPDATE
        }

        /** What happens at a row that another transaction has locked. */
        public enum Waiting {
            WAIT,
            SKIP_LOCKED,
            NOWAIT
        }

        /** Whether the scan or the view scan with this id is among its targets. */
        public boolean locks(int scan) {
            return targets.stream().anyMatch(target -> target.scan() == scan);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Lock(inputs.apply(input), targets);
        }
    }

    /** UNION, INTERSECT or EXCEPT of two or more branches, from left to right. */
    record SetOperation(SetOperation.Kind kind, boolean all, List<Branch> branches, List<Column> outputs)
            implements Rel {
        /** Which operation. */
        public enum Kind {
            UNION,
            INTERSECT,
            EXCEPT
        }

        /** An input, and its columns that match the outputs by position and type OID. */
        public record Branch(Rel input, List<Column> columns) {
            /** Returns those columns, with each row once. */
            public Rel distinctRows() {
                Rel rows = Project.keeping(input, columns);
                return new Distinct(rows, List.copyOf(rows.outputs()), List.of());
            }
        }

        public boolean isUnionAll() {
            return all && kind == SetOperation.Kind.UNION;
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            List<Branch> mapped = Lists.map(branches, branch -> new Branch(inputs.apply(branch.input), branch.columns));
            return new SetOperation(kind, all, mapped, outputs);
        }
    }

    /** Defines common table expressions for its body. Its inputs are their queries, and then the body. */
    record With(List<Cte> ctes, Rel body) implements Rel {
        @Override
        public List<Column> outputs() {
            return body.outputs();
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new With(Lists.map(ctes, cte -> cte.withQuery(inputs.apply(cte.query()))), inputs.apply(body));
        }
    }
}
