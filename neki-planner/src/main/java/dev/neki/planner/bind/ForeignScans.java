package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.ForeignAccess;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.TableRef;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Set;

/** Binds the tables that a connector reads. */
final class ForeignScans {
    private ForeignScans() {}

    /** Returns a scan that has only the table's own columns, below a projection of its whole row and system columns if those are used. */
    static Rel of(Rel.Scan scan, Set<Column> named) {
        List<TableColumn> own =
                scan.columns().stream().filter(each -> each.number() > 0).toList();
        List<Column> columns = own.stream().map(TableColumn::column).toList();
        List<Assignment> added = scan.columns().stream()
                .filter(each -> each.number() <= 0)
                .map(each -> new Assignment(
                        each.column(),
                        each.number() == 0
                                ? new Scalar.Row(
                                        List.copyOf(columns),
                                        List.of(),
                                        each.column().type())
                                : systemColumn(each.column(), scan)))
                .toList();
        // A system column takes the right to read the whole table, as the whole row does.
        List<Column> checked =
                added.isEmpty() ? columns.stream().filter(named::contains).toList() : columns;
        Rel rows = with(
                scan.withColumns(own),
                new ForeignAccess(null, checked.stream().map(Column::name).toList()));
        return added.isEmpty() ? rows : Rel.Project.adding(rows, added);
    }

    /** Gives what {@code file_fdw} does: the table's OID, an invalid {@code ctid}, and an error for the others. */
    private static Scalar systemColumn(Column column, Rel.Scan scan) {
        return switch (column.type().oid()) {
            case Oid.OID ->
                Scalar.Constant.of(Integer.toUnsignedString(scan.table().oid()), column.type());
            case Oid.TID -> Scalar.Constant.of("(4294967295,0)", column.type());
            default ->
                throw new BindException(BindException.NOT_SUPPORTED, "cannot retrieve a system column in this context");
        };
    }

    /** Returns a view's query with its foreign tables read by the view's owner, or under security_invoker by the role. */
    static BoundQuery behind(Relation view, BoundQuery query, Binding binding) {
        if (!Trees.readsForeignTable(query.rel())) {
            return query;
        }
        String reader = view.hasOption("security_invoker") ? binding.role() : view.owner();
        Rel rel = Trees.rewrite(
                readBy(query.rel(), reader),
                scalar -> scalar instanceof Subquery inner ? inner.withQuery(readBy(inner.query(), reader)) : scalar);
        return new BoundQuery(rel, query.columns(), query.names(), query.untyped(), query.lockable());
    }

    private static Rel readBy(Rel rel, String role) {
        if (rel instanceof Rel.Scan scan) {
            ForeignAccess access = scan.table().access();
            return access == null || access.role() != null ? scan : with(scan, new ForeignAccess(role, access.named()));
        }
        return rel.mapInputs(input -> readBy(input, role));
    }

    private static Rel.Scan with(Rel.Scan scan, ForeignAccess access) {
        TableRef table = scan.table();
        return new Rel.Scan(
                scan.id(),
                new TableRef(table.oid(), table.schema(), table.name(), null, access),
                scan.alias(),
                scan.columns(),
                scan.only(),
                scan.sample());
    }
}
