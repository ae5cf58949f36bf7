package dev.neki.planner.plan;

import dev.neki.eval.aggregate.AggregateCall;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.BatchedApply.Kind;
import dev.neki.eval.operator.JoinKey;
import dev.neki.eval.operator.JoinType;
import dev.neki.eval.operator.SortKey;
import dev.neki.eval.operator.WindowFunction;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an {@link Operator} does. Expressions read the fields of the step's input. */
public sealed interface Step {
    /** Returns the operators whose rows this one reads. */
    List<Operator> inputs();

    /** Returns the inputs without those that run only if an estimate proves far off. */
    default List<Operator> usualInputs() {
        return inputs();
    }

    /** A step with one input. Unless it says otherwise, it keeps that input's fields and order. */
    sealed interface Unary extends Step {
        /** Returns the only input. */
        Operator input();

        @Override
        default List<Operator> inputs() {
            return List.of(input());
        }
    }

    /** A field of an input that goes out to a shard again, and whether it does so as text. */
    record SentField(int field, boolean asText) {}

    /** A step that joins two inputs. */
    sealed interface Join extends Step {
        /** Returns which rows it gives. */
        JoinType type();

        /** Returns the input whose fields come first. */
        Operator left();

        /** Returns the other input. */
        Operator right();

        /** Returns what a pair must also pass, over the left's fields followed by the right's. */
        @Nullable
        Expr condition();

        @Override
        default List<Operator> inputs() {
            return List.of(left(), right());
        }
    }

    /**
     * Runs a route, and gives the rows of its shards.
     *
     * @param inputs operators that run to their end first, and whose rows go along as the route's {@link
     *     RouteParameter.InputColumn}s, in order
     * @param order if not empty, each shard's rows come in this order and are merged. One shard's order is always kept
     * @param finishReason at level 3, why the router leaves this part to Postgres; otherwise null
     *
     * @param divided the inputs of which each shard gets only its own rows, by their places. A shard gets all rows of the others
     * @param located tells which shards have anything to give for a row of the only input
     * @param pieces how its inputs can go to a shard a part at a time, if they can
     */
    record Fetch(
            Route route,
            List<Operator> inputs,
            List<SortKey> order,
            @Nullable String finishReason,
            Map<Integer, Division> divided,
            ShardSelector.@Nullable ByGlobalKey located,
            @Nullable Pieces pieces)
            implements Step {
        /** The parameter that stands for a row's first field in {@code located}. It is past all others. */
        public static final int FIRST_FIELD = 1_000_000;

        public Fetch(Route route, List<Operator> inputs, List<SortKey> order, @Nullable String finishReason) {
            this(route, inputs, order, finishReason, Map.of(), null, null);
        }

        /** A way for more rows to pass through a shard than one request can carry. */
        public sealed interface Pieces {}

        /** Says that a route treats each row of its one input by itself, and so runs once for every few. */
        public record RowWise() implements Pieces {}

        /**
         * Says that the shard can collect the rows of a route's one input before it runs.
         *
         * @param route takes, in place of each array, the names of the settings that hold the array's pieces
         */
        public record Staged(Route route) implements Pieces {}

        /**
         * Says that a route treats the rows that agree on some keys by themselves.
         *
         * @param keys those of each input
         * @param shards those that can run it, with the route's own first
         */
        public record Partitioned(List<List<Expr>> keys, List<ShardId> shards) implements Pieces {}

        /** Whether the route has nothing to do on a shard that gets no row of its inputs. */
        public boolean followsInputs() {
            return !inputs.isEmpty() && divided.size() == inputs.size();
        }
    }

    /**
     * Reads a foreign table through its connector, in no order. The router applies the filters that the connector does not.
     *
     * @param filters conjuncts over the read's columns
     * @param keys the test for the batch of a {@link BatchedJoin}, which drops the other rows itself
     * @param count with the offset, those of a {@link Limit} that gets these very rows
     */
    record ForeignScan(
            ForeignRead read,
            List<Expr> filters,
            @Nullable Expr keys,
            @Nullable Expr count,
            @Nullable Expr offset) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of();
        }

        /** Returns what EXPLAIN shows before the connector has said what it applies. */
        public Explanation explanation() {
            return OperatorExplainer.foreignScan(this);
        }
    }

    /** Gives rows of expressions that read no field. */
    record Values(List<List<Expr>> rows) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of();
        }
    }

    /** Gives the rows of a {@link Materialize}, or those that the write plan around this tree has produced. */
    record Supplied(int id) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of();
        }
    }

    /** Keeps the rows for which the condition is true. */
    record Filter(Operator input, Expr condition) implements Unary {}

    /** Gives one field for each expression. An {@link Expr.Field} is copied as it is. */
    record Project(Operator input, List<Expr> values) implements Unary {}

    /**
     * Merges the sorted rows of a route's shards in an order that only Postgres knows, a few rows at a time.
     *
     * @param input a {@link Fetch}
     * @param ranker gives the first field of the rows that it is supplied with, in the order of the others
     * @param reader the id under which it is supplied with an integer and the keys of each row
     */
    record RankedMerge(Operator input, List<SentField> keys, Operator ranker, int reader) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(input, ranker);
        }
    }

    /** Orders the rows. */
    record Sort(Operator input, List<SortKey> keys) implements Unary {}

    /** Gives what a {@link Limit} without ties over a {@link Sort} would, and keeps only that many rows in memory. */
    record TopN(
            Operator input,
            List<SortKey> keys,
            Expr count,
            @Nullable Expr offset) implements Unary {}

    /**
     * LIMIT and OFFSET, as bigints that read no field. NULL counts as absent, and a negative one is an error.
     *
     * @param ties for WITH TIES, the input's order; otherwise empty
     */
    record Limit(
            Operator input, @Nullable Expr count, @Nullable Expr offset, List<SortKey> ties) implements Unary {}

    /**
     * Keeps the first row for each value of the keys, where NULLs are equal.
     *
     * @param sorted whether rows with equal keys are adjacent. If not, the output is in no order
     */
    record Distinct(Operator input, List<Expr> keys, boolean sorted) implements Unary {}

    /**
     * Groups by hashing, and gives the keys and then the results, in no order. Without keys it gives exactly one row.
     */
    record Aggregate(Operator input, List<Expr> keys, List<AggregateCall> calls) implements Unary {}

    /** Adds a field for each call over one window. The input is sorted by the partition, and then in the window's order. */
    record Window(Operator input, List<Expr> partition, List<Expr> order, List<WindowFunction> calls)
            implements Unary {}

    /** Gives the rows of each input in turn. Their fields have the same types. */
    record Concat(List<Operator> inputs) implements Step {}

    /** INTERSECT or EXCEPT, comparing all fields. */
    record SetOperation(boolean intersect, boolean all, Operator left, Operator right) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(left, right);
        }
    }

    /** Builds a hash table of one side, and probes it with the other. The output is in no order. */
    record HashJoin(
            JoinType type,
            Operator left,
            Operator right,
            List<JoinKey> keys,
            @Nullable Expr condition,
            boolean buildLeft)
            implements Join {}

    /** Joins inputs that are both sorted by the keys, ascending with NULLs last. NULL keys never match. */
    record MergeJoin(
            JoinType type,
            Operator left,
            Operator right,
            List<JoinKey> keys,
            @Nullable Expr condition) implements Join {}

    /** Keeps the rows of one side, and tests each against every row of the other. Each side runs once. */
    record NestedLoopJoin(
            JoinType type,
            Operator left,
            Operator right,
            @Nullable Expr condition,
            boolean buildLeft) implements Join {}

    /**
     * Looks up the left's keys in the right. For each batch of left rows, it sets a parameter to the array of the
     * distinct non-null values of the first key's left expression, runs the right anew, and joins the batch with its
     * rows. The type is neither RIGHT nor FULL, and the first key's NULLs never match.
     *
     * @param parameter the array's number, counted from 1 and past the client's
     * @param arrayType the array's type
     * @param whole what runs in the right's place if the keys are too many: the same without the test for them
     * @param mostKeys how many keys are too many, over all batches. If only this is null, the right can run just once, and
     *     all left rows make one batch
     */
    record BatchedJoin(
            JoinType type,
            Operator left,
            Operator right,
            List<JoinKey> keys,
            @Nullable Expr condition,
            int parameter,
            int arrayType,
            @Nullable Operator whole,
            @Nullable Long mostKeys)
            implements Join {
        @Override
        public List<Operator> inputs() {
            return whole == null ? List.of(left, right) : List.of(left, right, whole);
        }

        @Override
        public List<Operator> usualInputs() {
            return List.of(left, right);
        }
    }

    /**
     * A hash or merge join that first reads ahead in one side. If that side turns out to have few rows, a parameter is set to the
     * array of their keys, and a lookup runs in place of the other side.
     *
     * @param key the value to collect from each row of the sampled side
     * @param withNull whether NULL is collected too
     * @param few the most rows for which the lookup runs
     * @param lookup the rows of the other side that have one of the keys, with the same fields and in the same order
     */
    record AdaptiveJoin(
            Join join,
            boolean samplesLeft,
            Expr key,
            boolean withNull,
            int few,
            int parameter,
            int arrayType,
            Operator lookup)
            implements Join {
        @Override
        public JoinType type() {
            return join.type();
        }

        @Override
        public Operator left() {
            return join.left();
        }

        @Override
        public Operator right() {
            return join.right();
        }

        @Override
        public @Nullable Expr condition() {
            return join.condition();
        }

        @Override
        public List<Operator> inputs() {
            return List.of(left(), right(), lookup);
        }

        @Override
        public List<Operator> usualInputs() {
            return join.inputs();
        }
    }

    /**
     * Gives the rows of a plan that streams up to a limit, unless one of its routes has to give too many rows for that. Another plan
     * of the same query then runs from its start. Only the root of a tree can be this.
     *
     * @param spareRows how many rows a route may give, besides those for each row that the limit wants
     */
    record BoundedStream(Operator stream, Operator whole, long spareRows, int rowsForEachWanted) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(stream, whole);
        }

        @Override
        public List<Operator> usualInputs() {
            return List.of(stream);
        }
    }

    /**
     * Runs the source, which has one field of a type that the evaluator knows and at most one row, and then gives the
     * rows of the body with a parameter set to that value, or to NULL if there is no row.
     *
     * @param parameter counted from 1, and past the client's
     */
    record Let(int parameter, Operator source, Operator body) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(source, body);
        }
    }

    /**
     * Calls a sequence function once for each row, in order, and appends its bigint result.
     *
     * @param arguments the function's own, with the sequence as text that {@code regclass} would read under the
     *     session's search path. If one is NULL, nothing is called and the result is NULL
     * @param everyRow whether each row names the same sequence
     * @param fillsIdentity whether it is the default of an identity column, which needs no privilege on the sequence
     */
    record SequenceCall(
            Operator input, Function function, List<Expr> arguments, boolean everyRow, boolean fillsIdentity)
            implements Unary {
        /** The functions of {@code pg_catalog} that use a sequence. */
        public enum Function {
            NEXTVAL,
            CURRVAL,
            LASTVAL,
            SETVAL
        }
    }

    /**
     * Runs the right anew for each row of the left, with parameters set from that row, and gives the left's fields followed by
     * the right's. It keeps the left's order, and reads no further than the rows that it has been asked for.
     *
     * @param condition the Boolean field of the left that must be true for the right to run, or null if it always does
     * @param outer whether a left row for which the right gives nothing, or does not run, is kept and padded with NULLs
     * @param once whether the right runs only for the first row that needs it, and its rows serve all others too
     */
    record Apply(
            Operator left,
            Operator right,
            List<Argument> arguments,
            @Nullable Integer condition,
            boolean outer,
            boolean once)
            implements Step {
        /** A field of the left, and the parameter that takes its value. That is counted from 1, and past the client's. */
        public record Argument(int field, int parameter) {}

        @Override
        public List<Operator> inputs() {
            return List.of(left, right);
        }
    }

    /**
     * Locks rows in the order of their candidates until a LIMIT has enough, and gives them.
     *
     * @param candidates gives the keys of the rows, and locks none of them
     * @param window the parameter that limits the candidates, or is NULL for all
     * @param batch locks and gives those rows of a batch of keys that still pass the query's conditions
     * @param keys for each field of the candidates, the parameter of {@code batch} that has its values
     */
    record LockRows(
            Operator candidates,
            int window,
            Operator batch,
            List<KeyArray> keys,
            @Nullable Expr count,
            @Nullable Expr offset)
            implements Step {
        /** A parameter, and its array type. */
        public record KeyArray(int parameter, int type) {}

        @Override
        public List<Operator> inputs() {
            return List.of(candidates, batch);
        }
    }

    /**
     * Runs a correlated query once for each batch of left rows, and gives the left's fields followed by the query's, in the
     * left's order.
     *
     * @param right the query. Its first field is the number of a row of the batch, by which it is sorted, and is not passed on
     * @param readers the ids under which {@link Supplied} steps in the right give the batch: an integer that numbers its
     *     rows, and then the distinct values of the arguments
     * @param condition the Boolean field of the left that must be true for the query to run, or null if it always does
     */
    record BatchedApply(
            Kind kind,
            Operator left,
            Operator right,
            List<SentField> arguments,
            List<Integer> readers,
            @Nullable Integer condition)
            implements Step {

        @Override
        public List<Operator> inputs() {
            return List.of(left, right);
        }
    }

    /**
     * Runs a query on a few groups of its input at a time, and gives the results in turn. A group is a run of rows with equal keys.
     *
     * @param reader the id under which a {@link Supplied} in the query gives those rows
     */
    record GroupByGroup(Operator input, List<Expr> keys, Operator query, int reader) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(input, query);
        }
    }

    /** Applies LIMIT and OFFSET to each run of rows with equal keys. The bounds are as those of a {@link Limit}. */
    record GroupLimit(
            Operator input,
            List<Expr> keys,
            @Nullable Expr count,
            @Nullable Expr offset) implements Unary {}

    /**
     * Calls a function that the router interprets, as the right of an {@link Apply}, and gives a row for each of its values.
     *
     * @param arguments for each input of the function, the number of the parameter that has its value
     * @param ordinality whether a last field counts the rows from 1
     * @param repeatable whether equal arguments give equal values throughout the statement, so that those may be remembered
     */
    record RoutineCall(Routine routine, List<Integer> arguments, Shape shape, boolean ordinality, boolean repeatable)
            implements Step {
        /** How a value becomes a row. */
        public enum Shape {
            /** It is the only field. */
            VALUE,
            /** It is a row, and gives its fields. Those of a NULL are all NULL. */
            FIELDS,
            /** Likewise, but a NULL gives no row. */
            FIELDS_UNLESS_NULL
        }

        @Override
        public List<Operator> inputs() {
            return List.of();
        }
    }

    /**
     * Gives the rows of the body, in which each {@link Supplied} with one of the readers' ids gives the rows of the source. The source runs once, and only as far as one of them reads.
     */
    record Materialize(List<Integer> readers, Operator source, Operator body) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(source, body);
        }
    }

    /**
     * Gives the rows of a recursive query, level by level: those of the anchor, and then those of the step for as long as it
     * finds any. In the step, each {@link Supplied} with one of the readers' ids gives the rows of the level before.
     *
     * @param distinct whether a row that has come before is dropped, as by UNION
     */
    record Recursion(List<Integer> readers, Operator anchor, Operator step, boolean distinct) implements Step {
        @Override
        public List<Operator> inputs() {
            return List.of(anchor, step);
        }
    }
}
