package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Moves the condition of an outer join to an inner one, above which the router can call its functions.
 *
 * <pre>
 * a FULL JOIN b ON f(a, b)    =&gt;    WITH a and b with row numbers, pairs = the numbers of a JOIN b ON f(a, b)
 *                                   a FULL JOIN (b LEFT JOIN pairs ON b's number) ON a's number
 * </pre>
 *
 * Each side runs once, so it may be volatile. Not valid for a lateral join.
 */
record JoinByRowNumbers(Workspace workspace) {
    Rel.With apply(Rel.Join join) {
        Cte left = numbered(join.left());
        Cte right = numbered(join.right());
        Cte pairs = pairs(left, right, join.condition());
        boolean keepsRight = join.kind() == Rel.Join.Kind.FULL || join.kind() == Rel.Join.Kind.RIGHT;
        Rel matched = new Rel.Join(
                keepsRight ? Rel.Join.Kind.LEFT : Rel.Join.Kind.INNER,
                scan(right, right.columns()),
                scan(pairs, pairs.columns()),
                isNumberOf(right, pairs.columns().getLast()));
        Rel rows = new Rel.Join(
                join.kind(),
                scan(left, left.columns()),
                matched,
                isNumberOf(left, pairs.columns().getFirst()));
        return new Rel.With(List.of(left, right, pairs), Rel.Project.keeping(rows, join.outputs()));
    }

    private Cte numbered(Rel side) {
        Assignment number =
                workspace.ids().assign("number", workspace.expressions().rowNumber(List.of(), List.of()));
        Rel rows = new Rel.Window(side, List.of(number));
        return table("numbered", rows, rows.outputs());
    }

    private Cte pairs(Cte left, Cte right, Scalar condition) {
        Map<Column, Column> copies = new HashMap<>();
        Lists.concat(left.columns(), right.columns())
                .forEach(each -> copies.put(each, workspace.ids().column(each.name(), each.type())));
        Rel first = scan(left, Lists.of(left.columns(), each -> copies.getOrDefault(each, each)));
        Rel second = scan(right, Lists.of(right.columns(), each -> copies.getOrDefault(each, each)));
        return table(
                "pairs",
                new Rel.Join(Rel.Join.Kind.INNER, first, second, Trees.substitute(condition, copies)),
                List.of(first.outputs().getLast(), second.outputs().getLast()));
    }

    private Cte table(String name, Rel query, List<Column> columns) {
        return new Cte(workspace.ids().next(), name, query, columns, Lists.of(columns, Column::name), false, null);
    }

    private static Rel scan(Cte table, List<Column> outputs) {
        return new Rel.CteScan(table.id(), table.name(), outputs);
    }

    private Scalar isNumberOf(Cte side, Column number) {
        return workspace.expressions().operator("=", side.columns().getLast(), number);
    }
}
