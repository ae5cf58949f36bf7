package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.translate.RouterTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Lets the conditions on a common table expression reach its tables, although it is read twice or is MATERIALIZED. A large one
 * that only filters and joins tables within one route is read anew in each place. Any other keeps the rows that some reader
 * wants.
 *
 * <pre>
 * With(t = orders)                                          With(t = sums by customer)           With(t = the same WHERE k = 1 OR k = 2)
 *   Join(t WHERE id = 1, t)  =&gt;  Join(orders WHERE id = 1,    Join(t WHERE k = 1,          =&gt;      Join(t WHERE k = 1,
 *                                     orders)                      t WHERE k = 2)                       t WHERE k = 2)
 * </pre>
 *
 * Not valid if two reads could give different rows. Queries rely on such an expression to keep a condition that may fail from the
 * rows that it drops, so a copy stands behind a barrier.
 */
record FilterCommonTables(Workspace workspace) {
    /** A smaller expression is as well read once and kept. */
    private static final double LARGE = 1000;

    /** Rewrites a query whose filters are pushed down. */
    Rel apply(Rel rel) {
        if (workspace.localities().isRoutable(rel)) {
            return rel;
        }
        Rel mapped = rel instanceof Rel.With with && Trees.isClosed(with) ? rewrite(with) : rel;
        return mapped.remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
    }

    /** Each expression reads only those before it, so the last is done first. */
    private Rel rewrite(Rel.With with) {
        List<Cte> kept = new ArrayList<>();
        Rel body = with.body();
        for (Cte cte : with.ctes().reversed()) {
            Rel readers = kept.isEmpty() ? body : new Rel.With(List.copyOf(kept), body);
            if (cte.recursive() || Trees.volatility(cte.query()) == Volatility.VOLATILE) {
                kept.addFirst(cte);
            } else if (isWorthCopying(cte.query())) {
                UnaryOperator<Rel> inline = query -> new PushFilters(workspace)
                        .apply(MaterializedCommonTables.replace(query, cte, scan -> copy(cte, scan)));
                kept.replaceAll(later -> later.withQuery(inline.apply(later.query())));
                body = inline.apply(body);
            } else {
                kept.addFirst(filtered(cte, readers));
            }
        }
        return kept.isEmpty() ? body : new Rel.With(List.copyOf(kept), body);
    }

    private boolean isWorthCopying(Rel query) {
        return Trees.nodes(query).stream()
                        .allMatch(node -> node.scalars().stream().noneMatch(Scalars::hasSubquery)
                                && (node instanceof Rel.Scan
                                        || node instanceof Rel.Filter
                                        || node instanceof Rel.Join
                                        || (node instanceof Rel.Project project && !project.returnsSet())))
                && workspace.localities().isRoutable(query)
                && workspace.estimates().rows(query) >= LARGE;
    }

    private Rel copy(Cte cte, Rel.CteScan scan) {
        Map<Column, Column> copies = new HashMap<>();
        Rel rows = copy(cte.query(), copies);
        boolean dropsRows =
                Trees.nodes(rows).stream().anyMatch(node -> node instanceof Rel.Filter || node instanceof Rel.Join);
        return Applies.renamed(
                dropsRows ? Rel.Limit.barrier(rows) : rows,
                Lists.of(cte.columns(), column -> copyOf(column, copies)),
                scan.outputs());
    }

    private Rel copy(Rel rel, Map<Column, Column> copies) {
        if (rel instanceof Rel.Scan scan) {
            List<TableColumn> columns =
                    Lists.of(scan.columns(), each -> new TableColumn(copyOf(each.column(), copies), each.number()));
            return new Rel.Scan(workspace.ids().next(), scan.table(), scan.alias(), columns, scan.only(), null);
        }
        Rel mapped = rel.mapInputs(input -> copy(input, copies)).mapScalars(scalar -> Trees.substitute(scalar, copies));
        return mapped instanceof Rel.Project project
                ? new Rel.Project(
                        project.input(),
                        Lists.of(
                                project.assignments(),
                                each -> new Assignment(copyOf(each.column(), copies), each.value())))
                : mapped;
    }

    private Column copyOf(Column column, Map<Column, Column> copies) {
        return copies.computeIfAbsent(column, original -> workspace.ids().column(original.name(), original.type()));
    }

    /** Whether a comparison may tell apart values that the expression groups together, as {@code price::text} does 1.0 and 1.00. */
    private boolean maySplitGroups(Scalar comparison, Cte cte) {
        RouterTypes types = workspace.translator().types();
        return comparison.children().stream()
                        .filter(operand -> !(operand instanceof Column && types.canEquate(operand.type())))
                        .flatMap(operand -> Trees.freeColumns(operand).stream())
                        .anyMatch(column -> !types.isIdenticalIfEqual(column.type()))
                && Trees.nodes(cte.query()).stream()
                        .anyMatch(node -> node instanceof Rel.Aggregate
                                || node instanceof Rel.Distinct
                                || node instanceof Rel.Window);
    }

    private Cte filtered(Cte cte, Rel readers) {
        List<Rel> nodes = Trees.nodes(readers);
        List<Scalar> wanted = new ArrayList<>();
        for (Rel node : nodes) {
            if (node instanceof Rel.Filter(Rel.CteScan scan, Scalar condition) && scan.cte() == cte.id()) {
                Map<Column, Column> sources = new HashMap<>();
                for (int index = 0; index < cte.columns().size(); index++) {
                    sources.put(scan.outputs().get(index), cte.columns().get(index));
                }
                wanted.add(Trees.substitute(
                        Scalars.and(Scalars.conjuncts(condition).stream()
                                .filter(conjunct -> Conditions.readsOnly(conjunct, scan.outputs())
                                        && Conditions.isPlainComparison(conjunct)
                                        && !maySplitGroups(conjunct, cte))
                                .toList()),
                        sources));
            }
        }
        long scans = nodes.stream()
                .filter(node -> node instanceof Rel.CteScan scan && scan.cte() == cte.id())
                .count();
        return wanted.isEmpty() || wanted.size() < scans || wanted.contains(Scalar.TRUE)
                ? cte
                : cte.withQuery(new PushFilters(workspace).apply(new Rel.Filter(cte.query(), Scalars.or(wanted))));
    }
}
