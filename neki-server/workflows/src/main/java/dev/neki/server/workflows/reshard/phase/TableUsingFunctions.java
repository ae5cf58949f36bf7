package dev.neki.server.workflows.reshard.phase;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the users' functions that may read or write a table, directly or through other code. */
final class TableUsingFunctions {
    private TableUsingFunctions() {}

    /** Returns their OIDs. Code that cannot be analyzed, such as computed dynamic SQL, is included. */
    static Set<Integer> in(Schema schema) {
        Catalog catalog = schema.catalog();
        // A caller's search path is unknown, so a name is looked up in every schema. The role does not matter: it
        // only selects the policies of a table, and a function that gets that far uses a table already.
        List<String> everySchema =
                catalog.userObjects().schemas().stream().map(PgSchema::name).toList();
        Footprints footprints = new Footprints(schema.placements(), everySchema, "");
        return catalog.userObjects().functions().stream()
                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA)
                        && !function.schema().startsWith("pg_")
                        && usesTables(footprints.of(function)))
                .map(PgFunction::oid)
                .collect(Collectors.toSet());
    }

    private static boolean usesTables(Footprint footprint) {
        return footprint.has(Footprint.Trait.UNREADABLE)
                || footprint.has(Footprint.Trait.DDL)
                || Stream.concat(footprint.reads().stream(), footprint.writes().stream())
                        .anyMatch(relation -> relation.kind() != Relation.Kind.SEQUENCE);
    }
}
