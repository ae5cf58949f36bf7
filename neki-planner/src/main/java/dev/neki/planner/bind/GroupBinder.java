package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.GroupingSet;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Binds GROUP BY, and restates the clauses above it over the groups' keys and aggregates. */
final class GroupBinder {
    private static final int MAX_SETS = 4096;

    private final Scope scope;
    private final SelectList outputs;
    private final Map<Scalar, Column> keys = new LinkedHashMap<>();
    private final Map<Column, Column> dependents = new HashMap<>();
    private final List<Set<Scalar>> sets;

    GroupBinder(Scope scope, SelectList outputs, List<Expression> items, boolean distinct) {
        this.scope = scope;
        this.outputs = outputs;
        List<Set<Scalar>> all = List.of(Set.of());
        for (Expression item : items) {
            all = product(all, sets(item));
        }
        sets = (distinct ? all.stream().distinct() : all.stream())
                .<Set<Scalar>>map(LinkedHashSet::new)
                .toList();
        sets.forEach(set -> set.forEach(this::key));
    }

    /** Returns the expression over the groups. It is an error if it uses any other column of this level. */
    Scalar overGroups(Scalar scalar) {
        boolean fixed = scalar instanceof Scalar.Constant || scalar instanceof Scalar.Parameter;
        Column key = fixed && sets.size() == 1 ? null : keys.get(scalar);
        if (key != null) {
            return Level.placeholder(key, scalar);
        }
        if (scalar instanceof Column column) {
            return column(column);
        }
        if (scalar instanceof Scalar.WindowCall call && call.window().frame() != null) {
            return withFrame((Scalar.WindowCall) scalar.map(this::overGroups), call.window());
        }
        Scalar mapped = scalar.map(this::overGroups);
        if (!(mapped instanceof Subquery subquery)) {
            return mapped;
        }
        Map<Column, Scalar> replaced = new HashMap<>();
        Trees.freeColumns(subquery.query()).forEach(column -> replaced.put(column, overGroups(column)));
        return subquery.withQuery(Trees.substitute(subquery.query(), replaced));
    }

    /** Builds the operator. Call it last: restating an expression can add a key. */
    Rel build(Rel input) {
        if (scope.binding().isAnalysis()) {
            List.copyOf(scope.level().aggregates()).forEach(aggregate -> checkDirectArguments(aggregate.value()));
        }
        List<Assignment> aggregates = List.copyOf(scope.level().aggregates());
        for (Assignment aggregate : aggregates) {
            if (aggregate.value() instanceof Scalar.Grouping grouping
                    && !keys.keySet().containsAll(grouping.keys())) {
                throw new BindException(
                        BindException.GROUPING_ERROR, "arguments to GROUPING must be grouping expressions");
            }
        }
        List<Assignment> expanded = new ArrayList<>();
        List<Assignment> assignments = new ArrayList<>();
        keys.forEach((value, column) -> {
            // Set-returning keys multiply the rows before they are grouped.
            if (Scalars.returnsSet(value)) {
                expanded.add(scope.binding().ids().assign(column.name(), value));
                assignments.add(new Assignment(column, expanded.getLast().column()));
            } else {
                assignments.add(new Assignment(column, value));
            }
        });
        List<List<Column>> groupingSets = sets.size() == 1
                ? List.of()
                : sets.stream().map(set -> set.stream().map(this::key).toList()).toList();
        Rel rows = expanded.isEmpty() ? input : Rel.Project.adding(input, expanded);
        List<Assignment> calls = new ArrayList<>();
        List<Assignment> zeros = new ArrayList<>();
        for (Assignment each : aggregates) {
            // The only set has every key, so GROUPING has no bit to set.
            if (groupingSets.isEmpty() && each.value() instanceof Scalar.Grouping) {
                zeros.add(new Assignment(each.column(), Scalar.Constant.of("0", SqlType.INTEGER)));
            } else {
                calls.add(each);
            }
        }
        Rel groups = new Rel.Aggregate(rows, List.copyOf(assignments), groupingSets, List.copyOf(calls));
        return zeros.isEmpty() ? groups : Rel.Project.adding(groups, zeros);
    }

    /** The direct arguments of an ordered-set aggregate are computed once for each group. */
    private void checkDirectArguments(Scalar aggregate) {
        if (aggregate instanceof Scalar.AggregateCall call && call.withinGroup()) {
            call.arguments().forEach(this::overGroups);
        }
    }

    /** A frame's offsets are not computed per group, even where one equals a key. */
    private static Scalar withFrame(Scalar.WindowCall call, WindowSpec original) {
        WindowSpec window =
                new WindowSpec(call.window().partition(), call.window().order(), original.frame());
        return new Scalar.WindowCall(
                call.function(), call.arguments(), call.notation(), call.filter(), window, call.type());
    }

    /** A column that a grouped primary key determines becomes a key too, since a copy of the rows has no such key. */
    private Scalar column(Column column) {
        if (!scope.level().inputs().contains(column)) {
            return column;
        }
        List<Scalar> common = keys.keySet().stream()
                .filter(key -> sets.stream().allMatch(set -> set.contains(key)))
                .toList();
        if (scope.sources().stream()
                .noneMatch(source -> source.table() != null && source.table().determines(common, column))) {
            throw new BindException(
                    BindException.GROUPING_ERROR,
                    "column \"" + column.name()
                            + "\" must appear in the GROUP BY clause or be used in an aggregate function");
        }
        if (!scope.binding().rules().hasEquality(column.type().oid())) {
            return dependents.computeIfAbsent(column, this::anyValue);
        }
        sets.forEach(set -> set.add(column));
        return key(column);
    }

    private Column anyValue(Column column) {
        Scalar call = new Expressions(scope.binding().catalog()).call("any_value", column);
        scope.level().aggregates().add(scope.binding().ids().assign(column.name(), call));
        return scope.level().aggregates().getLast().column();
    }

    private Column key(Scalar value) {
        return keys.computeIfAbsent(value, added -> {
            if (Level.uses(value, scope.level().aggregates())
                    || Level.uses(value, scope.level().windows())) {
                throw new BindException(
                        BindException.GROUPING_ERROR, "aggregate and window functions are not allowed in GROUP BY");
            }
            if (value instanceof Column column
                    && sets.size() == 1
                    && scope.level().inputs().contains(column)) {
                return column;
            }
            int output = outputs.values().indexOf(value);
            String name = value instanceof Column column
                    ? column.name()
                    : output >= 0 && output < outputs.names().size()
                            ? outputs.names().get(output)
                            : "key";
            return scope.binding().ids().column(name, value.type());
        });
    }

    private List<Set<Scalar>> sets(Expression item) {
        if (!(item instanceof GroupingSet set)) {
            return List.of(unit(item));
        }
        List<Set<Scalar>> result =
                new ArrayList<>(set.kind() == GroupingSet.Kind.GROUPING_SETS ? List.of() : List.of(Set.of()));
        for (Expression part : set.items()) {
            switch (set.kind()) {
                case EMPTY, GROUPING_SETS -> result.addAll(sets(part));
                case ROLLUP ->
                    result.addFirst(product(List.of(result.getFirst()), List.of(unit(part)))
                            .getFirst());
                case CUBE -> result = product(result, List.of(unit(part), Set.of()));
            }
        }
        return result;
    }

    private Set<Scalar> unit(Expression item) {
        Set<Scalar> unit = new LinkedHashSet<>();
        if (item instanceof RowConstructor row && !row.explicit()) {
            row.fields().forEach(field -> unit.addAll(unit(field)));
        } else {
            unit.add(outputs.groupKey(item));
        }
        return unit;
    }

    private static List<Set<Scalar>> product(List<Set<Scalar>> first, List<Set<Scalar>> second) {
        if ((long) first.size() * second.size() > MAX_SETS) {
            throw new BindException(BindException.TOO_COMPLEX, "too many grouping sets present (maximum 4096)");
        }
        List<Set<Scalar>> product = new ArrayList<>();
        for (Set<Scalar> left : first) {
            for (Set<Scalar> right : second) {
                product.add(new LinkedHashSet<>(left));
                product.getLast().addAll(right);
            }
        }
        return product;
    }
}
