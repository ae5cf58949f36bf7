package dev.neki.planner.sql;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.sql.Select.Stage;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Folds operators into a {@link Select}, from the leaves up. {@code needed} is the columns that anything above uses. */
record SelectBuilder(Draft draft) {
    Select build(Rel rel, Set<Column> needed, Scope outer) {
        FromItems items = new FromItems(draft, outer);
        return switch (rel) {
            case Rel.Scan scan -> items.table(scan);
            case Rel.ViewScan view -> items.view(view);
            case Rel.Values values ->
                values.rows().size() == 1 ? build(asProjection(values), needed, outer) : items.values(values);
            case Rel.FunctionScan functions -> items.functions(functions);
            case Rel.Input input -> items.input(input, needed);
            case Rel.CteScan scan -> items.cte(scan);
            case Rel.Filter filter -> filter(filter, needed, outer);
            case Rel.Project project -> project(project, needed, outer);
            case Rel.Join join -> new JoinBuilder(this).build(join, needed, outer);
            case Rel.Aggregate aggregate -> aggregate(aggregate, outer);
            case Rel.Window window -> window(window, needed, outer);
            case Rel.Distinct distinct -> distinct(distinct, needed, outer);
            case Rel.Sort sort -> sort(sort, needed, outer);
            case Rel.Limit limit -> limit(limit, needed, outer);
            case Rel.Lock lock -> lock(lock, needed, outer);
            case Rel.SetOperation operation -> new QueryPrinter(draft).compound(operation, outer);
            case Rel.With with -> with(with, needed, outer);
            case Modification write -> items.written(write);
            case RouterRel.BatchedApply apply -> throw unsendable();
            case RouterRel.GroupLimit limit -> throw unsendable();
            case RouterRel.GroupByGroup groups -> throw unsendable();
            case RouterRel.Apply apply ->
                throw SqlWriter.unnamedType(apply.results().getFirst());
        };
    }

    private static IllegalArgumentException unsendable() {
        return new IllegalArgumentException(
                "only the router runs this operator, so its columns must be able to travel");
    }

    /** Returns a SELECT that reads {@code inner} as a subquery. */
    Select wrap(Select inner, Set<Column> needed) {
        return new FromItems(draft, inner.outer).derived(inner, needed);
    }

    /** Wraps the SELECT unless a clause that follows {@code stage} can be added to it, with these expressions. */
    Select ready(Select select, Stage stage, List<Scalar> scalars, Set<Column> needed) {
        boolean open = !select.isPast(stage) && select.pinned.isEmpty();
        return open && scalars.stream().allMatch(select::canInline) ? select : wrap(select, needed);
    }

    static Set<Column> including(Set<Column> needed, Collection<Scalar> scalars) {
        Set<Column> all = new HashSet<>(needed);
        scalars.forEach(scalar -> all.addAll(Trees.freeColumns(scalar)));
        return all;
    }

    private static Rel asProjection(Rel.Values values) {
        List<Assignment> assignments = new ArrayList<>();
        for (int index = 0; index < values.outputs().size(); index++) {
            assignments.add(new Assignment(
                    values.outputs().get(index), values.rows().getFirst().get(index)));
        }
        return new Rel.Project(Rel.Values.ONE_ROW, assignments);
    }

    private Select filter(Rel.Filter filter, Set<Column> needed, Scope outer) {
        Set<Column> used = including(needed, filter.scalars());
        Select select = ready(build(filter.input(), used, outer), Stage.GROUPED, filter.scalars(), used);
        (select.stage == Stage.WHERE ? select.where : select.having).add(select.inline(filter.condition()));
        return select;
    }

    private Select project(Rel.Project project, Set<Column> needed, Scope outer) {
        List<Assignment> kept = project.assignments().stream()
                .filter(each -> needed.contains(each.column()) || Select.isPinned(each.value()))
                .toList();
        List<Scalar> scalars = kept.stream().map(Assignment::value).toList();
        Set<Column> used = including(Set.of(), scalars);
        Select select =
                project.input().equals(Rel.Values.ONE_ROW) ? new Select(outer) : build(project.input(), used, outer);
        if (!canProject(select, kept)) {
            select = wrap(select, used);
        }
        Map<Column, Scalar> values = new LinkedHashMap<>();
        for (Assignment assignment : kept) {
            values.put(assignment.column(), select.inline(assignment.value()));
            if (Select.isPinned(assignment.value())) {
                select.pinned.add(assignment.column());
            }
        }
        select.values = values;
        if (scalars.stream().anyMatch(Scalars::returnsSet)) {
            select.stage = Stage.EXPANDED;
        }
        return select;
    }

    private static boolean canProject(Select select, List<Assignment> assignments) {
        List<Scalar> changed = assignments.stream()
                .filter(each -> !each.isIdentity())
                .map(Assignment::value)
                .toList();
        if (select.stage == Stage.COMPOUND) {
            return changed.isEmpty() && Assignment.columns(assignments).equals(List.copyOf(select.values.keySet()));
        }
        if (!select.pinned.isEmpty()) {
            return changed.isEmpty() && Assignment.columns(assignments).containsAll(select.pinned);
        }
        // Postgres computes the select list before it sorts or drops rows, where it might fail on a dropped row.
        boolean computes = changed.stream().anyMatch(value -> !(value instanceof Column));
        return !(computes && select.isPast(Stage.WINDOWED)) && changed.stream().allMatch(select::canInline);
    }

    private Select aggregate(Rel.Aggregate aggregate, Scope outer) {
        Set<Column> used = including(Set.of(), aggregate.scalars());
        Select select = ready(build(aggregate.input(), used, outer), Stage.WHERE, aggregate.scalars(), used);
        Map<Scalar, Scalar> keys = new LinkedHashMap<>();
        Map<Column, Scalar> values = new LinkedHashMap<>();
        if (canGroupInPlace(select, aggregate)) {
            for (Assignment key : aggregate.keys()) {
                values.put(key.column(), select.inline(key.value()));
            }
        } else {
            select = computeKeys(select, aggregate, used);
            aggregate.keys().forEach(key -> values.put(key.column(), key.column()));
        }
        aggregate.keys().forEach(key -> keys.putIfAbsent(key.value(), values.get(key.column())));
        select.groups = aggregate.groupingSets().isEmpty()
                ? List.of(List.copyOf(values.values()))
                : aggregate.groupingSets().stream()
                        .map(set -> set.stream()
                                .map(key -> Objects.requireNonNull(values.get(key)))
                                .toList())
                        .toList();
        for (Assignment call : aggregate.aggregates()) {
            boolean isGrouping = call.value() instanceof Scalar.Grouping;
            values.put(
                    call.column(),
                    isGrouping ? call.value().map(key -> keys.getOrDefault(key, key)) : select.inline(call.value()));
        }
        select.values = values;
        select.stage = Stage.GROUPED;
        return select;
    }

    /**
     * Postgres recognises a group key by its text, and gives an aggregate of outer columns alone to the outer query. So
     * keys must be distinct and repeatable, and columns under grouping sets; and aggregates must use a local column.
     */
    private static boolean canGroupInPlace(Select select, Rel.Aggregate aggregate) {
        List<Scalar> keys =
                aggregate.keys().stream().map(key -> select.inline(key.value())).toList();
        boolean hasSets = !aggregate.groupingSets().isEmpty();
        for (Scalar key : keys) {
            boolean recognisable = !hasSets
                    && Select.isRepeatable(key)
                    && !(key instanceof Scalar.And || key instanceof Scalar.Or || key instanceof Scalar.Row)
                    && Scalars.any(key, select::isLocalColumn);
            if (!(select.isLocalColumn(key) || recognisable) || (hasSets && Collections.frequency(keys, key) > 1)) {
                return false;
            }
        }
        return aggregate.aggregates().stream()
                .map(call -> Trees.freeColumns(select.inline(call.value())))
                .allMatch(columns -> columns.isEmpty() || columns.stream().anyMatch(select::isLocalColumn));
    }

    private Select computeKeys(Select select, Rel.Aggregate aggregate, Set<Column> used) {
        Map<Column, Scalar> values = new LinkedHashMap<>();
        aggregate.keys().forEach(key -> values.put(key.column(), select.inline(key.value())));
        for (Assignment call : aggregate.aggregates()) {
            Trees.freeColumns(call.value()).stream()
                    .filter(used::contains)
                    .forEach(column -> values.put(column, select.inline(column)));
        }
        select.values = values;
        return wrap(select, values.keySet());
    }

    private Select window(Rel.Window window, Set<Column> needed, Scope outer) {
        Set<Column> used = including(needed, window.scalars());
        Select select = ready(build(window.input(), used, outer), Stage.GROUPED, window.scalars(), used);
        for (Assignment call : window.calls()) {
            select.values.put(call.column(), select.inline(call.value()));
        }
        select.stage = Stage.WINDOWED;
        return select;
    }

    private Select distinct(Rel.Distinct distinct, Set<Column> needed, Scope outer) {
        if (distinct.keys().isEmpty()) {
            Scalar one = Scalar.Constant.of("1", SqlType.BIGINT);
            return build(new Rel.Limit(distinct.input(), one, null, List.of()), needed, outer);
        }
        Set<Column> used = including(needed, distinct.scalars());
        Select select = build(distinct.input(), used, outer);
        boolean plain =
                distinct.order().isEmpty() && new HashSet<>(distinct.keys()).equals(new HashSet<>(distinct.outputs()));
        if (plain) {
            if (select.isPast(Stage.EXPANDED) || !used.containsAll(select.pinned)) {
                select = wrap(select, used);
            }
            select.distinct = true;
            select.pinned.addAll(distinct.outputs());
        } else {
            select = ready(select, Stage.WINDOWED, distinct.scalars(), used);
            select.distinctOn = distinct.keys().stream().map(select::inline).toList();
            select.order = inline(select, distinct.order());
        }
        select.stage = Stage.DISTINCT;
        return select;
    }

    private Select sort(Rel.Sort sort, Set<Column> needed, Scope outer) {
        Set<Column> used = including(needed, sort.scalars());
        Select select = build(sort.input(), used, outer);
        if (!canSort(select, sort)) {
            select = wrap(select, used);
        }
        select.order = inline(select, sort.keys());
        select.stage = Stage.ORDERED;
        return select;
    }

    private static boolean canSort(Select select, Rel.Sort sort) {
        if (select.isPast(Stage.DISTINCT)) {
            return false;
        }
        if (!select.distinctOn.isEmpty()) {
            return select.order.equals(inline(select, sort.keys()));
        }
        for (Scalar key : sort.scalars()) {
            // A key that is an output is written once: by its place in the select list, or only in ORDER BY.
            boolean isOutput = key instanceof Column column
                    && select.values.containsKey(column)
                    && (!select.pinned.contains(column)
                            || Collections.frequency(select.values.values(), select.inline(column)) == 1);
            if (!isOutput && (select.distinct || !select.canInline(key))) {
                return false;
            }
        }
        return true;
    }

    private Select limit(Rel.Limit limit, Set<Column> needed, Scope outer) {
        Set<Column> used = including(needed, limit.scalars());
        Select select = build(limit.input(), used, outer);
        if (select.isPast(Stage.LOCKED)) {
            select = wrap(select, used);
        }
        if (!limit.ties().isEmpty() && !select.order.equals(inline(select, limit.ties()))) {
            select = wrap(select, used);
            select.order = inline(select, limit.ties());
        }
        select.limit = limit;
        select.stage = Stage.LIMITED;
        return select;
    }

    private Select lock(Rel.Lock lock, Set<Column> needed, Scope outer) {
        Select select = build(lock.input(), needed, outer);
        if (select.isPast(Stage.LOCKED)) {
            select = wrap(select, needed);
        }
        for (Rel.Lock.Target target : lock.targets()) {
            String alias = Objects.requireNonNull(select.scanAliases.get(target.scan()), "a locked scan is missing");
            String waiting = target.waiting() == Rel.Lock.Waiting.WAIT ? "" : " " + target.waiting();
            String clause = "FOR " + target.strength().name().replace('_', ' ') + " OF " + alias;
            select.locks.add(clause + waiting.replace('_', ' '));
        }
        select.stage = Stage.LOCKED;
        return select;
    }

    private Select with(Rel.With with, Set<Column> needed, Scope outer) {
        QueryPrinter queries = new QueryPrinter(draft);
        // A write must stand at the top of the statement, however many subqueries grow around its reader.
        if (outer.isTop()) {
            queries.define(with.ctes(), draft.topCtes(), outer);
            return build(with.body(), needed, outer);
        }
        WithClause ctes = new WithClause();
        queries.define(with.ctes(), ctes, outer);
        Select select = build(with.body(), needed, outer);
        if (!select.ctes.isEmpty()) {
            select = wrap(select, needed);
        }
        select.ctes = ctes;
        return select;
    }

    private static List<SortKey> inline(Select select, List<SortKey> keys) {
        return keys.stream()
                .map(key -> key.withValue(select.inline(key.value())))
                .toList();
    }
}
