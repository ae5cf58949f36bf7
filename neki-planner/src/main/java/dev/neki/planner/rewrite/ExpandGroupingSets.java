package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Turns grouping sets into one plain grouping, which the router can do for any number of rows.
 *
 * <pre>
 * Aggregate(ROLLUP (a); sum(x))          Aggregate(set, CASE WHEN by_a THEN a END; sum(x))
 *   rows                           =&gt;      LeftJoin
 *                                            Values(set, by_a: (0, true), (1, false)), rows
 * </pre>
 *
 * A set without keys has a group even if there are no rows. So the join pads each set, only such a set keeps its padded row, and the calls
 * pass over that. Not valid for a volatile argument, which would be computed once for each set.
 */
record ExpandGroupingSets(Workspace workspace) {
    Rel apply(Rel rel) {
        return workspace.rewriteAboveRoutes(
                rel, node -> node instanceof Rel.Aggregate aggregate && accepts(aggregate) ? expand(aggregate) : node);
    }

    private boolean accepts(Rel.Aggregate aggregate) {
        return !aggregate.groupingSets().isEmpty()
                && aggregate.scalars().stream().noneMatch(Scalars::isVolatile)
                && aggregate.keys().stream().map(Assignment::value).allMatch(this::canGroupBy)
                && aggregate.aggregates().stream()
                        .allMatch(each -> each.value() instanceof Scalar.Grouping
                                || workspace.aggregates().canEvaluate(each));
    }

    private boolean canGroupBy(Scalar key) {
        return workspace.translator().canEquate(key)
                && workspace.translator().canEquate(onlyIf(Scalar.TRUE, key))
                && !Scalars.hasExplicitCollation(key);
    }

    private static Scalar onlyIf(Scalar condition, Scalar value) {
        return new Scalar.Case(
                List.of(new Scalar.Case.When(condition, value)), Scalar.Constant.of(null, value.type()), value.type());
    }

    private Rel expand(Rel.Aggregate aggregate) {
        SetTable sets = new SetTable(workspace.ids(), aggregate.groupingSets().size());
        Assignment present = workspace.ids().assign("present", Scalar.TRUE);
        List<Assignment> operands = new ArrayList<>(List.of(present));
        List<Assignment> keys = new ArrayList<>();
        keys.add(Assignment.identity(sets.add("set", SqlType.INTEGER, set -> set)));
        for (Assignment key : aggregate.keys()) {
            Assignment operand = workspace.ids().assign(key.column().name(), key.value());
            Column included = sets.add(
                    "included",
                    SqlType.BOOLEAN,
                    set -> aggregate.groupingSets().get(set).contains(key.column()));
            operands.add(operand);
            keys.add(new Assignment(key.column(), onlyIf(included, operand.column())));
        }
        Scalar isRow = new Scalar.Is(present.column(), Scalar.Is.Test.NOT_NULL);
        List<Assignment> calls = new ArrayList<>();
        for (Assignment each : aggregate.aggregates()) {
            if (each.value() instanceof Scalar.Grouping grouping) {
                Column mask = sets.add("grouping", SqlType.INTEGER, set -> mask(grouping, aggregate, set));
                keys.add(new Assignment(each.column(), mask));
            } else {
                calls.add(new Assignment(each.column(), Guards.filtered((Scalar.AggregateCall) each.value(), isRow)));
            }
        }
        Column isTotal = sets.add(
                "total",
                SqlType.BOOLEAN,
                set -> aggregate.groupingSets().get(set).isEmpty());
        Rel pairs = new Rel.Join(
                Rel.Join.Kind.LEFT, sets.values(), Rel.Project.adding(aggregate.input(), operands), Scalar.TRUE);
        Rel groups =
                new Rel.Aggregate(new Rel.Filter(pairs, Scalars.or(List.of(isRow, isTotal))), keys, List.of(), calls);
        return Rel.Project.keeping(groups, aggregate.outputs());
    }

    /** Returns the value of GROUPING, which has a bit for each argument that the set lacks. */
    private static int mask(Scalar.Grouping grouping, Rel.Aggregate aggregate, int set) {
        int mask = 0;
        for (Scalar argument : grouping.keys()) {
            boolean included = aggregate.keys().stream()
                    .anyMatch(key -> key.value().equals(argument)
                            && aggregate.groupingSets().get(set).contains(key.column()));
            mask = 2 * mask + (included ? 0 : 1);
        }
        return mask;
    }

    /** A list with one row for each grouping set. */
    private static final class SetTable {
        private final Ids ids;
        private final List<Column> columns = new ArrayList<>();
        private final List<List<Scalar>> rows = new ArrayList<>();

        SetTable(Ids ids, int sets) {
            this.ids = ids;
            IntStream.range(0, sets).forEach(set -> rows.add(new ArrayList<>()));
        }

        Column add(String name, SqlType type, IntFunction<Object> valueOfSet) {
            for (int set = 0; set < rows.size(); set++) {
                rows.get(set).add(Scalar.Constant.of(valueOfSet.apply(set).toString(), type));
            }
            columns.add(ids.column(name, type));
            return columns.getLast();
        }

        Rel values() {
            return new Rel.Values(List.copyOf(columns), Lists.of(rows, List::copyOf));
        }
    }
}
