package dev.neki.planner.sql;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Rel.Join.Kind;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Folds the two sides of a join into one FROM clause.
 *
 * <p>A side's filter moves to WHERE if all its rows are kept, and to ON if the join pads it; under FULL JOIN it can go
 * to neither. A padded side cannot have computed outputs, which would be computed from the padding.
 */
record JoinBuilder(SelectBuilder selects) {
    Select build(Rel.Join join, Set<Column> needed, Scope outer) {
        Kind kind = join.kind();
        if (kind == Kind.SEMI || kind == Kind.ANTI) {
            Scalar exists = new Subquery.Exists(new Rel.Filter(join.right(), join.condition()));
            Rel filter = new Rel.Filter(join.left(), kind == Kind.SEMI ? exists : new Scalar.Not(exists));
            return selects.build(filter, needed, outer);
        }
        boolean padsLeft = kind == Kind.RIGHT || kind == Kind.FULL;
        boolean padsRight = kind == Kind.LEFT || kind == Kind.FULL;
        Set<Column> lateral = new HashSet<>(Trees.freeColumns(join.right()));
        lateral.retainAll(new HashSet<>(join.left().outputs()));
        Set<Column> used = SelectBuilder.including(needed, join.scalars());
        used.addAll(lateral);

        Select left = selects.build(join.left(), used, outer);
        if (!fits(left, join, padsLeft ? used : lateral)) {
            left = selects.wrap(left, used);
        }
        Select right = selects.build(join.right(), used, lateral.isEmpty() ? outer : lateralScope(left, lateral));
        // Neither the ON clauses inside a parenthesised join nor a TABLESAMPLE can see what stands to the left.
        boolean needsSubquery = !lateral.isEmpty()
                && (right.joined || Trees.scans(join.right()).stream().anyMatch(scan -> scan.sample() != null));
        if (!fits(right, join, padsRight ? used : Set.of()) || needsSubquery) {
            right = selects.wrap(right, used);
        }
        for (Column column : lateral) {
            left.references.put(column, right.scope().find(column));
        }

        List<Scalar> on = new ArrayList<>();
        if (padsLeft) {
            on.addAll(left.where);
            left.where.clear();
        }
        (padsRight ? on : left.where).addAll(right.where);
        left.references.putAll(right.references);
        left.values.putAll(right.values);
        left.scanAliases.putAll(right.scanAliases);
        on.addFirst(left.inline(join.condition()));
        left.from += clause(kind, right, Scalars.and(on), left.scope());
        left.joined = true;
        return left;
    }

    private String clause(Kind kind, Select right, Scalar condition, Scope scope) {
        String item = right.joined ? "(" + right.from + ")" : right.from;
        if (kind == Kind.INNER && condition.equals(Scalar.TRUE)) {
            return " CROSS JOIN " + item;
        }
        String keyword = kind == Kind.INNER ? " JOIN " : " " + kind + " JOIN ";
        return keyword + item + " ON " + new ScalarPrinter(selects.draft(), scope).print(condition);
    }

    private static boolean fits(Select side, Rel.Join join, Set<Column> mustBeColumns) {
        return side.isJoinable()
                && (join.kind() != Kind.FULL || side.where.isEmpty())
                && side.canInline(join.condition())
                && side.values.entrySet().stream()
                        .allMatch(
                                each -> !mustBeColumns.contains(each.getKey()) || side.isLocalColumn(each.getValue()));
    }

    private static Scope lateralScope(Select left, Set<Column> columns) {
        Map<Column, String> references = new HashMap<>();
        columns.forEach(column -> references.put(column, left.references.get(left.inline(column))));
        return new Scope(references, left.outer, true);
    }
}
