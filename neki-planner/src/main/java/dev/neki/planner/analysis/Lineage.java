package dev.neki.planner.analysis;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.QualifiedName;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/**
 * Follows each column of a bound tree, from the scans upwards, to find where its values come from and whether it may be NULL. A
 * column keeps its id as it passes through operators, so its fact is that at the highest operator traced so far.
 */
final class Lineage {
    private final Catalog catalog;
    private final Map<Integer, Rel> viewRows;
    private final Nullability nullability;
    private final Map<Column, Fact> facts = new HashMap<>();
    private final Map<Integer, List<Fact>> commonTables = new HashMap<>();
    private final Set<ColumnName> columnsRead = new HashSet<>();
    private final Set<ColumnName> columnsWritten = new HashSet<>();
    private final Set<QualifiedName> functions = new HashSet<>();
    private final Set<Relation> targets = new HashSet<>();

    /** What is known of a value. */
    record Fact(Set<ColumnName> sources, boolean nullable) {
        static final Fact NO_ROWS = new Fact(Set.of(), false);
        static final Fact UNKNOWN = new Fact(Set.of(), true);

        Fact withNullable(boolean mayBeNull) {
            return new Fact(sources, mayBeNull);
        }

        /** Returns the fact of a value that is any one of these. */
        static Fact anyOf(List<Fact> facts) {
            Set<ColumnName> sources = new HashSet<>();
            facts.forEach(fact -> sources.addAll(fact.sources));
            return new Fact(sources, facts.stream().anyMatch(Fact::nullable));
        }
    }

    Lineage(Catalog catalog, Map<Integer, Rel> viewRows) {
        this.catalog = catalog;
        this.viewRows = viewRows;
        this.nullability = new Nullability(catalog, column -> fact(column).nullable());
    }

    Set<ColumnName> columnsRead() {
        return columnsRead;
    }

    Set<ColumnName> columnsWritten() {
        return columnsWritten;
    }

    Set<QualifiedName> functions() {
        return functions;
    }

    /** Returns the relations on which writes end. */
    Set<Relation> targets() {
        return targets;
    }

    /** Returns a value's fact, and counts its sources as read. */
    Fact read(Scalar value) {
        Fact fact = evaluate(value);
        columnsRead.addAll(fact.sources());
        return fact;
    }

    void trace(Rel rel) {
        if (rel instanceof Rel.With with) {
            with.ctes().forEach(this::trace);
            trace(with.body());
            return;
        }
        if (rel instanceof Modification write) {
            traceWrite(write);
            return;
        }
        rel.inputs().forEach(this::trace);
        switch (rel) {
            case Rel.Scan scan -> {
                scan.scalars().forEach(this::read);
                define(scan.columns(), scan);
            }
            case Rel.ViewScan view -> trace(view.definition());
            case Rel.Values values ->
                defineEach(
                        rel,
                        index -> Fact.anyOf(values.rows().stream()
                                .map(row -> evaluate(row.get(index)))
                                .toList()));
            case Rel.FunctionScan scan -> traceFunctions(scan);
            case Rel.CteScan scan -> {
                List<Fact> known = commonTables.getOrDefault(scan.cte(), List.of());
                defineEach(
                        rel,
                        index -> index < known.size()
                                ? known.get(index)
                                : Fact.anyOf(known).withNullable(true));
            }
            case Rel.Project project -> assign(project.assignments());
            case Rel.Window window -> assign(window.calls());
            case Rel.Filter filter -> restrict(rel, filter.condition());
            case Rel.Join join -> traceJoin(join);
            case Rel.Aggregate aggregate -> traceAggregate(aggregate);
            case Rel.SetOperation operation -> traceSetOperation(operation);
            default -> rel.scalars().forEach(this::read);
        }
    }

    /** A recursive query is traced until it adds nothing, starting from what is true of no rows. */
    private void trace(Cte cte) {
        List<Fact> known = Collections.nCopies(cte.columns().size(), Fact.NO_ROWS);
        List<Fact> before;
        do {
            before = known;
            commonTables.put(cte.id(), before);
            trace(cte.query());
            known = cte.columns().stream().map(this::fact).toList();
        } while (cte.recursive() && !known.equals(before));
        commonTables.put(cte.id(), known);
    }

    private void traceFunctions(Rel.FunctionScan scan) {
        List<Fact> columns = new ArrayList<>();
        for (Rel.FunctionScan.Item item : scan.items()) {
            boolean counts = scan.items().size() == 1
                    && item.call() instanceof Scalar.Call call
                    && call.function().is("generate_series");
            columns.addAll(Collections.nCopies(item.width(), read(item.call()).withNullable(!counts)));
        }
        defineEach(scan, index -> index < columns.size() ? columns.get(index) : Fact.NO_ROWS);
    }

    private void traceJoin(Rel.Join join) {
        if (join.kind() == Rel.Join.Kind.INNER) {
            restrict(join, join.condition());
            return;
        }
        read(join.condition());
        if (join.kind() != Rel.Join.Kind.LEFT) {
            setNullable(join.left().outputs(), true);
        }
        if (join.kind() != Rel.Join.Kind.RIGHT) {
            setNullable(join.right().outputs(), true);
        }
    }

    private void traceAggregate(Rel.Aggregate aggregate) {
        boolean hasRows = aggregate.groupingSets().isEmpty()
                ? !aggregate.keys().isEmpty()
                : aggregate.groupingSets().stream().noneMatch(List::isEmpty);
        for (Assignment each : aggregate.aggregates()) {
            facts.put(
                    each.column(), evaluate(each.value()).withNullable(nullability.ofAggregate(each.value(), hasRows)));
        }
        for (Assignment key : aggregate.keys()) {
            Fact fact = read(key.value());
            boolean leftOut = aggregate.groupingSets().stream().anyMatch(set -> !set.contains(key.column()));
            facts.put(key.column(), fact.withNullable(fact.nullable() || leftOut));
        }
    }

    /** EXCEPT returns only values of its first branch. Any operation but UNION ALL compares all the columns. */
    private void traceSetOperation(Rel.SetOperation operation) {
        if (!operation.isUnionAll()) {
            operation.branches().forEach(branch -> branch.columns().forEach(this::read));
        }
        List<Rel.SetOperation.Branch> giving = operation.kind() == Rel.SetOperation.Kind.EXCEPT
                ? operation.branches().subList(0, 1)
                : operation.branches();
        defineEach(
                operation,
                index -> Fact.anyOf(giving.stream()
                        .map(branch -> fact(branch.columns().get(index)))
                        .toList()));
    }

    private void traceWrite(Modification write) {
        Relation table = catalog.relation(write.target().table().oid());
        targets.add(table);
        define(write.target().columns(), write.target());
        Optional.ofNullable(viewRows.get(write.target().id())).ifPresent(this::trace);
        write.inputs().forEach(this::trace);
        Modification.Returning returning = write.returning();
        define(returning.before(), write.target());
        define(returning.after(), write.target());
        boolean merges = write instanceof Modification.Merge;
        if (merges || write instanceof Modification.Insert) {
            setNullable(Lists.of(returning.before(), TableColumn::column), true);
        }
        if (merges || write instanceof Modification.Delete) {
            setNullable(Lists.of(returning.after(), TableColumn::column), true);
        }
        List<Modification.Target> assigned = new ArrayList<>(Lists.of(write.updates(), Modification.Write::target));
        if (write instanceof Modification.Insert insert) {
            insert.values().forEach(this::read);
            assigned.addAll(insert.columns());
        } else if (write instanceof Modification.Merge merge) {
            merge.actions().forEach(when -> when.writes().forEach(each -> assigned.add(each.target())));
            if (merge.actions().stream()
                    .anyMatch(when -> when.match() == Modification.Merge.Match.NOT_MATCHED_BY_SOURCE)) {
                setNullable(merge.source().outputs(), true);
            }
        }
        assigned.forEach(target -> columnsWritten.add(new ColumnName(QualifiedName.of(table), target.name())));
        write.withReturning(Modification.Returning.NONE).scalars().forEach(this::read);
        assign(returning.values());
        // A trigger on a view, or a rule, may return any row.
        if (!table.isTable() || table.hasRules()) {
            setNullable(write.outputs(), true);
        }
    }

    /** A column that is NOT NULL in a table may be nullable in a child, and no foreign table's constraints are enforced. */
    private void define(List<TableColumn> columns, Rel.Scan scan) {
        Relation table = catalog.relation(scan.table().oid());
        QualifiedName name = QualifiedName.of(table);
        List<Relation> parts = scan.only() ? List.of(table) : catalog.withDescendants(table);
        for (TableColumn each : columns) {
            String column = each.column().name();
            Set<ColumnName> sources = each.number() == 0
                    ? table.columns().stream()
                            .map(field -> new ColumnName(name, field.name()))
                            .collect(Collectors.toSet())
                    : Set.of(new ColumnName(name, column));
            facts.put(each.column(), new Fact(sources, each.number() > 0 && !isRequired(parts, column)));
        }
    }

    private static boolean isRequired(List<Relation> parts, String column) {
        for (Relation part : parts) {
            if (!part.isTable()
                    || part.column(column).filter(Attribute::notNull).isEmpty()) {
                return false;
            }
        }
        return true;
    }

    private void defineEach(Rel rel, IntFunction<Fact> fact) {
        List<Column> outputs = rel.outputs();
        for (int index = 0; index < outputs.size(); index++) {
            facts.put(outputs.get(index), fact.apply(index));
        }
    }

    private void assign(List<Assignment> assignments) {
        assignments.forEach(each -> facts.put(each.column(), evaluate(each.value())));
    }

    /** A condition proves nothing about an outer query's columns, which it only sees. */
    private void restrict(Rel rel, Scalar condition) {
        read(condition);
        List<Column> proven = Nullability.rejectedIfNull(condition).stream()
                .filter(column -> fact(column).nullable())
                .toList();
        if (!proven.isEmpty()) {
            Set<Column> own = new HashSet<>(rel.outputs());
            setNullable(proven.stream().filter(own::contains).toList(), false);
        }
    }

    private void setNullable(List<Column> columns, boolean nullable) {
        columns.forEach(column -> facts.put(column, fact(column).withNullable(nullable)));
    }

    private Fact fact(Column column) {
        return facts.getOrDefault(column, Fact.UNKNOWN);
    }

    private Fact evaluate(Scalar value) {
        if (value instanceof Column column) {
            return fact(column);
        }
        Set<ColumnName> sources = new HashSet<>();
        collect(value, sources);
        return new Fact(sources, nullability.of(value));
    }

    private void collect(Scalar value, Set<ColumnName> sources) {
        if (value instanceof Subquery subquery) {
            trace(subquery.query());
        }
        List<Column> columns = switch (value) {
            case Column column -> List.of(column);
            case Subquery.Single single -> List.of(single.column());
            case Subquery.Collect array -> List.of(array.column());
            case Subquery.Quantified test -> test.columns();
            default -> List.of();
        };
        columns.forEach(column -> sources.addAll(fact(column).sources()));
        for (FunctionRef function : Scalars.functions(value)) {
            if (!Catalog.isBuiltInOid(function.oid())) {
                functions.add(new QualifiedName(function.schema(), function.name()));
            }
        }
        value.children().forEach(child -> collect(child, sources));
    }
}
