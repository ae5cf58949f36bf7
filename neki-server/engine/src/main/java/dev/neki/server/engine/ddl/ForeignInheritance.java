package dev.neki.server.engine.ddl;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Selection;

/** Keeps the tables that connectors read out of hierarchies, which a shard would scan by itself. */
final class ForeignInheritance {
    private static final Selection<Relation> CONNECTOR_TABLES =
            Selection.ofRelations(table -> table.kind() == Relation.Kind.CONNECTOR_TABLE);

    private ForeignInheritance() {}

    static void refuse(Catalog catalog) {
        for (Relation table : CONNECTOR_TABLES.in(catalog)) {
            if (!(table.parents().isEmpty() && catalog.children(table).isEmpty())) {
                throw PostgresException.unsupported(
                        "foreign table \"" + table.name() + "\" cannot be a partition, or take part in inheritance",
                        "Put the tables together in a view with UNION ALL.");
            }
        }
    }
}
