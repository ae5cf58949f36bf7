package dev.neki.server.engine.ddl;

import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.topology.Placement;
import java.util.List;

/**
 * Keeps a table's parents on the same shards. The table is placed as its first parent is, and a scan of another parent looks for its
 * rows only where that one has its own.
 */
final class SeveralParents {
    private SeveralParents() {}

    /** Refuses a change that has put them apart. */
    static void check(SchemaEdit edit) {
        for (Relation table : edit.tables()) {
            if (areApart(table, edit.placementsAfter())
                    && edit.earlier(table)
                            .filter(old -> areApart(old, edit.placementsBefore()))
                            .isEmpty()) {
                throw PostgresException.unsupported(
                        "table \"" + table.name() + "\" cannot inherit from one that is on other shards",
                        "Place its parents alike, or copy the columns with LIKE.");
            }
        }
    }

    private static boolean areApart(Relation table, Placements placements) {
        return table.parents().size() > 1
                && table.parents().stream()
                                .map(parent -> placements
                                        .of(placements.catalog().relation(parent))
                                        .placement())
                                .map(placement -> List.of(placement instanceof Placement.Sharded, placement.shards()))
                                .distinct()
                                .count()
                        > 1;
    }
}
