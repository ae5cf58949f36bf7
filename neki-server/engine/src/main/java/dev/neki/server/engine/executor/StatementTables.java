package dev.neki.server.engine.executor;

import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.snapshot.TableLocks;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import java.util.List;

/** Finds the tables that Postgres locks for a statement before it takes the snapshot: those it names, and those behind them. */
final class StatementTables {
    /** Stands for the caller of a SECURITY DEFINER routine, whose connection takes the locks. */
    private static final String ANY_ROLE = "public";

    private StatementTables() {}

    static TableLocks of(Frame frame, Schema schema, boolean inDefiner) {
        Statement statement = frame.statement();
        if (!(statement instanceof Query || statement instanceof Modification)) {
            return TableLocks.NONE;
        }
        Catalog catalog = schema.catalog();
        Names names = new Names(schema, frame.role(), frame.searchPath());
        String role = inDefiner ? ANY_ROLE : frame.role();
        List<Relation> tables = Trees.findAll(statement, TableRef.class).stream()
                .flatMap(table -> names.relation(table.name()).stream())
                .filter(relation -> !relation.schema().equals(Placements.INTERNAL_SCHEMA))
                .flatMap(relation -> names.footprints().ofRead(relation).reads().stream())
                .distinct()
                .filter(table -> canName(table, role, catalog))
                .toList();
        return new TableLocks(
                tables.stream()
                        .flatMap(table -> catalog.withDescendants(table).stream())
                        .distinct()
                        .filter(table -> canName(table, role, catalog))
                        .map(Names::sql)
                        .toList(),
                tables.stream()
                        .filter(table -> catalog.hasPrivilege(role, table, "SELECT"))
                        .map(Names::sql)
                        .toList());
    }

    /** No other session can truncate a temporary table, and only one shard has it. */
    private static boolean canName(Relation table, String role, Catalog catalog) {
        return (table.kind() == Relation.Kind.TABLE || table.kind() == Relation.Kind.PARTITIONED_TABLE)
                && !table.isTemporary()
                && !table.schema().equals(Placements.INTERNAL_SCHEMA)
                && catalog.schema(table.schema())
                        .filter(schema -> catalog.mayUse(role, schema))
                        .isPresent();
    }
}
