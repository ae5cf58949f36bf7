package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Map;

/**
 * What is known of a database, apart from where its tables are.
 *
 * @param catalog with the statistics of whole tables. Its code is given the form in which shards store it
 * @param role the one for which stored code is judged
 * @param searchPath where statements find their tables
 * @param eventTriggers the OIDs of the functions of the enabled ones that only a shard can run, by the triggers' names
 */
public record Survey(
        Catalog catalog,
        String role,
        List<String> searchPath,
        List<RecordedStatement> statements,
        ColumnValues.Source values,
        Map<String, Integer> eventTriggers) {
    public Survey {
        catalog = StoredForm.of(catalog);
    }

    /** Returns the tables that a topology can place. Partitions and children follow their parents. */
    static List<Relation> placeableTables(Catalog catalog) {
        return catalog.userObjects().relations().stream()
                .filter(table -> table.isTable() && table.parents().isEmpty() && isUsers(table))
                .toList();
    }

    static boolean isUsers(Relation relation) {
        return !relation.isTemporary() && !isRouters(relation.schema());
    }

    static boolean isUsers(PgFunction function) {
        return function.extension() == null && !isRouters(function.schema());
    }

    /** No user can make a schema whose name starts with {@code pg_}. */
    private static boolean isRouters(String schema) {
        return schema.equals(Placements.INTERNAL_SCHEMA) || schema.startsWith("pg_");
    }

    /** Whether a topology puts some table of the user's own on several shards. */
    public boolean isSpreadBy(Topology topology) {
        return placeableTables(catalog).stream()
                .anyMatch(table -> topology.placement(nameOf(table)).shards().size() > 1);
    }

    double rows(Relation table) {
        return catalog.statistics(table).map(TableStatistics::rows).orElse(0.0);
    }

    TableName nameOf(Relation table) {
        return new TableName(catalog.database().name(), table.schema(), table.name());
    }

    /** Returns the database as a router would have it under a topology. */
    Schema under(Topology topology) {
        return new Schema(catalog.database().name(), 0, 0, catalog, topology, 0, false);
    }

    /** Returns the context of a statement that a role sends by itself. */
    PlanningContext sessionOf(String role, Schema schema, List<Integer> parameterTypes) {
        return new PlanningContext(schema, role, searchPath, parameterTypes, true, PlanningContext.SessionFacts.NEW);
    }
}
