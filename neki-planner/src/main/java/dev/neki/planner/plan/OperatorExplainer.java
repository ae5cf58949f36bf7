package dev.neki.planner.plan;

import static java.util.stream.Collectors.joining;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprPrinter;
import dev.neki.eval.operator.JoinKey;
import dev.neki.eval.operator.SortKey;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes an operator tree for EXPLAIN. */
final class OperatorExplainer {
    private final Function<Operator, Map<String, ?>> figures;

    /** The ids under which the steps that have been met supply batches of rows. */
    private final Set<Integer> batches = new HashSet<>();

    OperatorExplainer(Function<Operator, Map<String, ?>> figures) {
        this.figures = figures;
    }

    Explanation explain(Operator operator) {
        String reason = operator.notPushed();
        Explanation node = describe(operator.step())
                .with(reason == null ? Map.of() : Map.of("Not Pushed Down", reason))
                .with("Estimated Rows", Math.round(operator.rows()))
                .with(figures.apply(operator));
        if (operator.step() instanceof Step.Fetch fetch && !fetch.order().isEmpty()) {
            node = node.with("Merge Key", order(fetch.order(), names(List.of(operator))));
        }
        List<Operator> inputs = operator.step().inputs();
        for (int index = 0; index < inputs.size(); index++) {
            Explanation input = explain(inputs.get(index));
            boolean spare = index >= operator.step().usualInputs().size();
            node = node.withChild(spare ? Explanation.of(occasion(operator.step()), input) : input);
        }
        return node;
    }

    /** Says when a step turns to its spare input. */
    private static String occasion(Step step) {
        if (step instanceof Step.BoundedStream) {
            return "If the stream is long";
        }
        return step instanceof Step.AdaptiveJoin ? "If the keys are few" : "If the keys are many";
    }

    private Explanation describe(Step step) {
        IntFunction<String> names = names(step.inputs());
        return switch (step) {
            case Step.Fetch fetch ->
                fetch.pieces() instanceof Step.Fetch.Partitioned how
                        ? fetch(fetch)
                                .with("Partition Key", list(how.keys().getFirst(), names))
                                .with(
                                        "Pieces Go To",
                                        how.shards().stream()
                                                .map(Object::toString)
                                                .collect(joining(", ")))
                        : fetch(fetch);
            case Step.BoundedStream bounded ->
                Explanation.of("Bounded Stream")
                        .with(
                                "Most Rows",
                                "%d, and %d for each that is wanted"
                                        .formatted(bounded.spareRows(), bounded.rowsForEachWanted()));
            case Step.RankedMerge merge -> {
                batches.add(merge.reader());
                yield Explanation.of("Merge on Postgres").with("Merge Key", names(merge.keys(), names));
            }
            case Step.ForeignScan scan -> foreignScan(scan);
            case Step.Values values -> Explanation.of("Values");
            case Step.Supplied supplied -> Explanation.of(batches.contains(supplied.id()) ? "Batch" : "Returned Rows");
            case Step.Filter filter -> optional(Explanation.of("Filter"), "Condition", filter.condition(), names);
            case Step.Project project -> Explanation.of("Project").with("Output", list(project.values(), names));
            case Step.Sort sort -> Explanation.of("Sort").with("Sort Key", order(sort.keys(), names));
            case Step.TopN top ->
                bounds(Explanation.of("Top-N").with("Sort Key", order(top.keys(), names)), top.count(), top.offset());
            case Step.Limit limit ->
                bounds(
                        Explanation.of(limit.ties().isEmpty() ? "Limit" : "Limit With Ties"),
                        limit.count(),
                        limit.offset());
            case Step.Distinct distinct ->
                Explanation.of(distinct.sorted() ? "Unique" : "Hash Distinct")
                        .with("Key", list(distinct.keys(), names));
            case Step.Aggregate aggregate -> aggregate(aggregate, names);
            case Step.Window window -> {
                Explanation node = Explanation.of("Window")
                        .with(
                                "Calls",
                                window.calls().stream()
                                        .map(call -> call.print(names))
                                        .collect(joining(", ")));
                yield window.partition().isEmpty() ? node : node.with("Partition Key", list(window.partition(), names));
            }
            case Step.Concat concat -> Explanation.of("Concat");
            case Step.SetOperation operation ->
                Explanation.of((operation.intersect() ? "Intersect" : "Except") + (operation.all() ? " All" : ""));
            case Step.HashJoin join -> join("Hash Join", join, join.keys()).with("Build", side(join.buildLeft()));
            case Step.MergeJoin join -> join("Merge Join", join, join.keys());
            case Step.NestedLoopJoin join ->
                join("Nested Loop Join", join, List.of()).with("Build", side(join.buildLeft()));
            case Step.BatchedJoin join ->
                join("Batched Nested Loop Join", join, join.keys())
                        .with(
                                "Batch",
                                "$" + join.parameter()
                                        + (join.mostKeys() == null
                                                ? ""
                                                : ", for up to " + join.mostKeys() + " keys in all"));
            case Step.AdaptiveJoin join ->
                describe(join.join())
                        .with(
                                "Sample",
                                "$%d = the keys of the %s, up to %d rows"
                                        .formatted(join.parameter(), side(join.samplesLeft()), join.few()));
            case Step.Let let -> Explanation.of("Let").with("Parameter", "$" + let.parameter());
            case Step.Apply apply -> apply(apply, names);
            case Step.LockRows lock ->
                bounds(Explanation.of("Lock Rows In Order"), lock.count(), lock.offset())
                        .with(
                                "Batch",
                                lock.keys().stream()
                                        .map(key -> "$" + key.parameter())
                                        .collect(joining(", ")));
            case Step.BatchedApply apply -> batchedApply(apply, names);
            case Step.GroupByGroup groups -> {
                batches.add(groups.reader());
                yield Explanation.of("Group by Group").with("Group Key", list(groups.keys(), names));
            }
            case Step.GroupLimit limit ->
                bounds(
                        Explanation.of("Limit Each Group").with("Group Key", list(limit.keys(), names)),
                        limit.count(),
                        limit.offset());
            case Step.RoutineCall call ->
                Explanation.of("Interpret Function")
                        .with(
                                "Call",
                                call.routine().function().name()
                                        + call.arguments().stream()
                                                .map(number -> "$" + number)
                                                .collect(joining(", ", "(", ")")));
            case Step.Recursion recursion ->
                Explanation.of(recursion.distinct() ? "Recursive Union" : "Recursive Union All");
            case Step.Materialize materialize -> Explanation.of("Materialize");
            case Step.SequenceCall call ->
                Explanation.of("Sequence")
                        .with("Call", lower(call.function()) + "(" + list(call.arguments(), names) + ")");
        };
    }

    static Explanation foreignScan(Step.ForeignScan scan) {
        List<String> columns = scan.read().columns();
        Explanation node =
                Explanation.of("Foreign Scan").with("Table", scan.read().name());
        node = columns.isEmpty() ? node : node.with("Columns", String.join(", ", columns));
        String filter = scan.filters().stream()
                .map(each -> ExprPrinter.print(each, columns::get))
                .collect(joining(" AND "));
        node = filter.isEmpty() ? node : node.with("Filter", filter);
        return bounds(optional(node, "Keys", scan.keys(), columns::get), scan.count(), scan.offset());
    }

    private static Explanation apply(Step.Apply apply, IntFunction<String> names) {
        Explanation node =
                Explanation.of(apply.once() ? "Apply Once" : "Apply").with("Type", apply.outer() ? "left" : "inner");
        if (!apply.arguments().isEmpty()) {
            node = node.with(
                    "Parameters",
                    apply.arguments().stream()
                            .map(each -> "$" + each.parameter() + " = " + names.apply(each.field()))
                            .collect(joining(", ")));
        }
        return apply.condition() == null ? node : node.with("Condition", names.apply(apply.condition()));
    }

    private Explanation batchedApply(Step.BatchedApply apply, IntFunction<String> names) {
        batches.addAll(apply.readers());
        Explanation node = Explanation.of("Batched Apply")
                .with("Type", lower(apply.kind()))
                .with("Arguments", names(apply.arguments(), names));
        return apply.condition() == null ? node : node.with("Condition", names.apply(apply.condition()));
    }

    private static Explanation fetch(Step.Fetch fetch) {
        Explanation route = fetch.route().explanation();
        if (!fetch.divided().isEmpty()) {
            route = route.with(
                    "Divided By Shard Key",
                    fetch.divided().keySet().stream()
                            .sorted()
                            .map(input -> "input " + (input + 1))
                            .collect(joining(", ")));
        }
        if (fetch.located() != null) {
            route = route.with(
                    "Located By Global Index", fetch.located().index().name());
        }
        String reason = fetch.finishReason();
        return reason == null
                ? route
                : Explanation.of(
                                fetch.pieces() instanceof Step.Fetch.RowWise
                                        ? "Compute on Postgres"
                                        : "Finish on Postgres")
                        .with("Reason", reason)
                        .with(route.properties());
    }

    private static Explanation aggregate(Step.Aggregate aggregate, IntFunction<String> names) {
        Explanation node = aggregate.keys().isEmpty()
                ? Explanation.of("Aggregate")
                : Explanation.of("Hash Aggregate").with("Group Key", list(aggregate.keys(), names));
        String calls = aggregate.calls().stream().map(call -> call.print(names)).collect(joining(", "));
        return calls.isEmpty() ? node : node.with("Aggregates", calls);
    }

    private static Explanation join(String name, Step.Join join, List<JoinKey> keys) {
        Explanation node = Explanation.of(name).with("Type", lower(join.type()));
        if (!keys.isEmpty()) {
            node = node.with("Keys", keys.stream().map(key -> key(join, key)).collect(joining(" AND ")));
        }
        return optional(node, "Condition", join.condition(), names(join.inputs()));
    }

    private static String key(Step.Join join, JoinKey key) {
        String left = ExprPrinter.print(key.left(), names(List.of(join.left())));
        String right = ExprPrinter.print(key.right(), names(List.of(join.right())));
        return switch (key.nulls()) {
            case NEVER_MATCH -> left + " = " + right;
            case MATCH -> left + " IS NOT DISTINCT FROM " + right;
            case UNKNOWN -> "(" + left + " = " + right + ") IS NOT FALSE";
        };
    }

    private static Explanation bounds(Explanation node, @Nullable Expr count, @Nullable Expr offset) {
        IntFunction<String> none = names(List.of());
        return optional(optional(node, "Count", count, none), "Offset", offset, none);
    }

    private static Explanation optional(
            Explanation node, String label, @Nullable Expr value, IntFunction<String> names) {
        return value == null ? node : node.with(label, ExprPrinter.print(value, names));
    }

    private static String order(List<SortKey> keys, IntFunction<String> names) {
        return keys.stream()
                .map(key -> ExprPrinter.print(key.expr(), names)
                        + (key.descending() ? " DESC" : "")
                        + (key.nullsFirst() == key.descending()
                                ? ""
                                : key.nullsFirst() ? " NULLS FIRST" : " NULLS LAST"))
                .collect(joining(", "));
    }

    private static String list(List<Expr> values, IntFunction<String> names) {
        return values.stream().map(value -> ExprPrinter.print(value, names)).collect(joining(", "));
    }

    private static IntFunction<String> names(List<Operator> inputs) {
        Stream<Field> fields = inputs.stream().flatMap(input -> input.fields().stream());
        return fields.map(Field::name).toList()::get;
    }

    private static String names(List<Step.SentField> fields, IntFunction<String> names) {
        return fields.stream().map(each -> names.apply(each.field())).collect(joining(", "));
    }

    private static String side(boolean left) {
        return left ? "left" : "right";
    }

    private static String lower(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
