package dev.neki.planner.schema;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.TableRef;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Identifiers;
import dev.neki.planner.typing.Expressions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The objects that a bound tree refers to. It can give the tree the names that they have later. */
final class References {
    private final DatabaseDraft database;
    private final Set<DraftObject> needs = new LinkedHashSet<>();
    private final List<Rel.Scan> scans;
    private final Set<Column> used;

    /** What each {@code regclass} constant meant. */
    private final Map<String, RelationDraft> named = new HashMap<>();

    References(DatabaseDraft database, Rel root, List<Column> outputs) {
        this.database = database;
        this.scans = Trees.scans(root);
        this.used = new HashSet<>(outputs);
        Trees.walk(root, this::note, this::note);
        for (Rel.Scan scan : scans) {
            needs.addAll(database.drafts(scan.table().oid()));
            if (database.objects.get(scan.table().oid()) instanceof RelationDraft table) {
                scan.columns().stream()
                        .filter(each -> used.contains(each.column()))
                        .forEach(each -> table.column(each.number()).ifPresent(needs::add));
            }
        }
    }

    Set<DraftObject> needs() {
        return needs;
    }

    /** Returns a query with the present names. */
    Rel current(Rel rel) {
        Rel mapped = rel.map(this::current, this::withCurrentCalls);
        return mapped instanceof Rel.Scan scan
                        && database.objects.get(scan.table().oid()) instanceof RelationDraft table
                ? current(scan, table)
                : mapped;
    }

    /** Returns an expression over the columns of one scan with the present names. */
    Scalar current(Scalar value) {
        Map<Column, Column> renamed = new HashMap<>();
        for (Rel.Scan scan : scans) {
            if (database.objects.get(scan.table().oid()) instanceof RelationDraft table) {
                scan.columns()
                        .forEach(each ->
                                renamed.put(each.column(), current(each, table).column()));
            }
        }
        return withCurrentCalls(Trees.substitute(value, renamed));
    }

    private void note(Rel node) {
        if (node instanceof Rel.SetOperation operation) {
            operation.branches().forEach(branch -> used.addAll(branch.columns()));
        } else if (node instanceof Rel.With with) {
            with.ctes().forEach(cte -> used.addAll(cte.columns()));
        }
    }

    private void note(Scalar node) {
        switch (node) {
            case Column column -> used.add(column);
            case Subquery.Single single -> used.add(single.column());
            case Subquery.Collect collect -> used.add(collect.column());
            case Subquery.Quantified test -> used.addAll(test.columns());
            case Scalar.Operation operation ->
                needs.addAll(database.drafts(operation.operator().oid()));
            case Scalar.Constant(String text, SqlType type, int position)
            when text != null && type.oid() == Oid.REGCLASS ->
                relationNamed(text).ifPresent(relation -> {
                    named.put(text, relation);
                    needs.add(relation);
                });
            default -> {}
        }
        if (!(node instanceof Column)) {
            needs.addAll(database.drafts(node.type().oid(), node.type().collation()));
            Scalars.functions(node).forEach(function -> needs.addAll(database.drafts(function.oid())));
        }
    }

    private Optional<RelationDraft> relationNamed(String text) {
        List<String> parts = Identifiers.split(text, '.');
        return parts.isEmpty() ? Optional.empty() : database.findRelation(new QualifiedName(parts));
    }

    /** The rest of the tree knows a renamed column by its old name, so a projection above the scan supplies that. */
    private Rel current(Rel.Scan scan, RelationDraft table) {
        List<TableColumn> columns =
                scan.columns().stream().map(each -> current(each, table)).toList();
        String alias = scan.alias().equals(scan.table().name()) ? table.name : scan.alias();
        Rel renamed = new Rel.Scan(
                scan.id(),
                new TableRef(table.oid, table.schema.name(), table.name),
                alias,
                columns,
                scan.only(),
                scan.sample());
        return columns.equals(scan.columns())
                ? renamed
                : new Rel.Project(
                        renamed,
                        IntStream.range(0, columns.size())
                                .mapToObj(index -> new Assignment(
                                        scan.columns().get(index).column(),
                                        columns.get(index).column()))
                                .toList());
    }

    private static TableColumn current(TableColumn old, RelationDraft table) {
        Column column = old.column();
        return table.column(old.number())
                .map(now -> new TableColumn(new Column(column.id(), now.name, column.type()), old.number()))
                .orElse(old);
    }

    private Scalar withCurrentCalls(Scalar scalar) {
        return switch (scalar.map(this::withCurrentCalls)) {
            case Subquery subquery -> subquery.withQuery(current(subquery.query()));
            case Scalar.Call call ->
                new Scalar.Call(current(call.function()), call.arguments(), call.notation(), call.type());
            case Scalar.AggregateCall call ->
                new Scalar.AggregateCall(
                        current(call.function()),
                        call.arguments(),
                        call.notation(),
                        call.distinct(),
                        call.order(),
                        call.withinGroup(),
                        call.filter(),
                        call.type());
            case Scalar.WindowCall call ->
                new Scalar.WindowCall(
                        current(call.function()),
                        call.arguments(),
                        call.notation(),
                        call.filter(),
                        call.window(),
                        call.type());
            case Scalar.Operation(OperatorRef old, List<Scalar> operands, SqlType type)
            when database.objects.containsKey(old.oid()) ->
                new Scalar.Operation(
                        new OperatorRef(
                                old.oid(),
                                database.catalog().operator(old.oid()).schema(),
                                old.symbol(),
                                old.function()),
                        operands,
                        type);
            case Scalar.Constant(String text, SqlType type, int position)
            when type.oid() == Oid.REGCLASS && named.containsKey(text) ->
                Scalar.Constant.of(Objects.requireNonNull(named.get(text)).sqlName(), type);
            case Scalar other -> other;
        };
    }

    private FunctionRef current(FunctionRef function) {
        return database.objects.containsKey(function.oid())
                ? Expressions.reference(database.catalog().function(function.oid()))
                : function;
    }
}
