package dev.neki.planner.sql;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Prints whole queries. {@code names} is empty where the names of the result columns do not matter. */
record QueryPrinter(Draft draft) {
    String statement(Rel root, List<Column> outputs, List<String> names, Scope outer) {
        if (root instanceof Modification write) {
            return new ModificationPrinter(draft, outer).print(write, outputs, names);
        }
        if (root instanceof Rel.With with && writesAtTop(with)) {
            WithClause ctes = outer.isTop() ? draft.topCtes() : new WithClause();
            define(with.ctes(), ctes, outer);
            return (outer.isTop() ? "" : ctes.clause()) + statement(with.body(), outputs, names, outer);
        }
        SelectBuilder selects = new SelectBuilder(draft);
        Select select = selects.build(root, new HashSet<>(outputs), outer);
        boolean printable = select.stage == Select.Stage.COMPOUND
                ? names.isEmpty() && outputs.equals(List.copyOf(select.values.keySet()))
                : hasEachPinnedOnce(select, outputs);
        return print(printable ? select : selects.wrap(select, new HashSet<>(outputs)), outputs, names);
    }

    /** Prints a query that stands inside another. */
    String subquery(Rel query, List<Column> outputs, Scope outer) {
        return statement(query, outputs, List.of(), outer.nested(Map.of()));
    }

    void define(List<Cte> ctes, WithClause clause, Scope outer) {
        for (Cte cte : ctes) {
            Draft.CteNames names = draft.declare(cte);
            String columns =
                    String.join(", ", names.columns().subList(0, cte.columns().size()));
            String item = names.table() + (columns.isEmpty() ? "" : " (" + columns + ")")
                    + (cte.recursive() ? " AS (" : " AS MATERIALIZED (")
                    + subquery(cte.query(), cte.columns(), outer) + ")";
            if (cte.traversal() != null) {
                item += " " + cte.traversal().sql();
            }
            clause.add(item, cte.recursive());
        }
    }

    Select compound(Rel.SetOperation operation, Scope outer) {
        List<String> branches = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : operation.branches()) {
            branches.add("(" + subquery(branch.input(), branch.columns(), outer) + ")");
        }
        Select select = new Select(outer);
        select.compound = String.join(" " + operation.kind() + (operation.all() ? " ALL " : " "), branches);
        select.stage = Select.Stage.COMPOUND;
        operation.outputs().forEach(column -> select.values.put(column, column));
        return select;
    }

    String print(Select select, List<Column> outputs, List<String> names) {
        if (select.stage == Select.Stage.COMPOUND) {
            return select.ctes.clause() + select.compound;
        }
        ScalarPrinter scalars = new ScalarPrinter(draft, select.scope());
        List<Scalar> items = outputs.stream().map(select::inline).toList();
        Function<Scalar, String> key = value -> key(value, items, scalars);
        StringBuilder sql =
                new StringBuilder(select.ctes.clause()).append(select.distinct ? "SELECT DISTINCT" : "SELECT");
        if (!select.distinctOn.isEmpty()) {
            sql.append(select.distinctOn.stream().map(key).collect(Collectors.joining(", ", " DISTINCT ON (", ")")));
        }
        boolean needsItem = items.isEmpty() && !select.distinctOn.isEmpty();
        sql.append(needsItem ? " 1" : items.isEmpty() ? "" : " " + scalars.selectList(items, names));
        sql.append(select.from.isEmpty() ? "" : " FROM " + select.from);
        sql.append(scalars.clause(" WHERE ", Scalars.and(select.where)));
        sql.append(groupBy(select, items, scalars));
        sql.append(scalars.clause(" HAVING ", Scalars.and(select.having)));
        List<String> order = new ArrayList<>();
        for (SortKey each : select.order) {
            order.add(key.apply(each.value()) + scalars.direction(each));
        }
        sql.append(order.isEmpty() ? "" : " ORDER BY " + String.join(", ", order));
        if (select.limit != null) {
            sql.append(limit(select.limit, new ScalarPrinter(draft, select.outer)));
        }
        select.locks.stream().distinct().forEach(lock -> sql.append(' ').append(lock));
        return sql.toString();
    }

    private static boolean writesAtTop(Rel rel) {
        return rel instanceof Modification || (rel instanceof Rel.With with && writesAtTop(with.body()));
    }

    private static boolean hasEachPinnedOnce(Select select, List<Column> outputs) {
        return select.pinned.stream().allMatch(column -> Collections.frequency(outputs, column) == 1)
                && (!outputs.isEmpty() || select.distinctOn.isEmpty());
    }

    /** A bare constant would be read as a place in the select list, so it is always cast. */
    private static String key(Scalar value, List<Scalar> items, ScalarPrinter scalars) {
        if (!Select.isRepeatable(value) && items.contains(value)) {
            return Integer.toString(items.indexOf(value) + 1);
        }
        return value instanceof Scalar.Constant constant ? scalars.typed(constant) : scalars.print(value);
    }

    private static String groupBy(Select select, List<Scalar> items, ScalarPrinter scalars) {
        if (select.groups.isEmpty()) {
            return "";
        }
        if (select.groups.size() > 1) {
            return select.groups.stream()
                    .map(set -> "(" + scalars.list(set) + ")")
                    .collect(Collectors.joining(", ", " GROUP BY GROUPING SETS (", ")"));
        }
        if (!select.groups.getFirst().isEmpty()) {
            return " GROUP BY " + scalars.list(select.groups.getFirst());
        }
        boolean implied = items.stream().anyMatch(item -> Scalars.any(item, Scalar.AggregateCall.class::isInstance));
        return implied ? "" : " GROUP BY ()";
    }

    private static String limit(Rel.Limit limit, ScalarPrinter scalars) {
        String offset = limit.offset() == null ? "" : " OFFSET " + rowCount(limit.offset(), scalars);
        if (limit.count() == null) {
            return offset;
        }
        String count = rowCount(limit.count(), scalars);
        return limit.ties().isEmpty()
                ? " LIMIT " + count + offset
                : offset + " FETCH FIRST (" + count + ") ROWS WITH TIES";
    }

    private static String rowCount(Scalar value, ScalarPrinter scalars) {
        Scalar bare = ScalarPrinter.withoutAssignmentCasts(value);
        boolean isNumber = bare instanceof Scalar.Constant constant
                && constant.type().equals(SqlType.BIGINT)
                && constant.text() != null
                && constant.text().matches("\\d{1,9}");
        return scalars.print(isNumber ? Scalar.Constant.of(((Scalar.Constant) bare).text(), SqlType.INTEGER) : bare);
    }
}
