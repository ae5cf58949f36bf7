package dev.neki.planner.bind;

import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** The table or view that a statement names as the one to write. */
final class WriteTarget {
    private final Ids ids;
    private final boolean only;
    private final ScannedTable table;

    WriteTarget(Binding binding, TableRef reference) {
        Relation named = binding.relation(reference.name());
        ids = binding.ids();
        only = reference.only();
        table = new ScannedTable(ids, named, FromBinder.name(reference.alias(), named.name()));
    }

    Rel.Scan scan() {
        return table.scan(only, null);
    }

    Source source() {
        return table.source(List.of());
    }

    /** Returns another image of the row, such as EXCLUDED. */
    ScannedTable image(String name) {
        return new ScannedTable(ids, table.relation(), name);
    }

    List<String> columnNames() {
        return table.relation().columns().stream().map(Attribute::name).toList();
    }

    Attribute column(String name) {
        Relation named = table.relation();
        return named.column(name)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_COLUMN,
                        "column \"" + name + "\" of relation \"" + named.name() + "\" does not exist"));
    }
}
