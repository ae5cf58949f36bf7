package dev.neki.server.engine.ddl;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;

/** Keeps the tables that connectors read out of hierarchies, which a shard would scan by itself. */
final class ForeignInheritance {
    private ForeignInheritance() {}

    static void refuse(Catalog catalog) {
        for (Relation table : catalog.userObjects().relations()) {
            if (table.kind() == Relation.Kind.CONNECTOR_TABLE
                    && !(table.parents().isEmpty() && catalog.children(table).isEmpty())) {
                throw PostgresException.unsupported(
                        "foreign table \"" + table.name() + "\" cannot be a partition, or take part in inheritance",
                        "Put the tables together in a view with UNION ALL.");
            }
        }
    }
}
