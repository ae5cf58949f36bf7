package dev.neki.server.engine.ddl;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Placement is declared by name, so it must follow a table that is renamed, moved to another schema, or detached. */
final class CarryPlacement {
    private final SchemaEdit edit;
    private final String database;
    private final Map<String, String> renamedSchemas = new HashMap<>();
    private Topology topology;

    private CarryPlacement(SchemaEdit edit) {
        this.edit = edit;
        this.database = edit.after().database();
        this.topology = edit.after().topology();
    }

    /** Returns the topology in which every table is placed as it was. */
    static Topology topology(SchemaEdit edit) {
        CarryPlacement carry = new CarryPlacement(edit);
        carry.schemas();
        carry.tables();
        carry.columns();
        carry.extensionMembers();
        return carry.topology;
    }

    private void schemas() {
        Map<Integer, String> earlier = new HashMap<>();
        edit.before().catalog().userObjects().schemas().forEach(schema -> earlier.put(schema.oid(), schema.name()));
        for (PgSchema schema : edit.after().catalog().userObjects().schemas()) {
            String old = earlier.getOrDefault(schema.oid(), schema.name());
            if (!old.equals(schema.name())) {
                renamedSchemas.put(old, schema.name());
                topology = topology.withSchemaRenamed(database, old, schema.name());
            }
        }
    }

    private void tables() {
        Map<TableName, TableName> sources = new LinkedHashMap<>();
        for (Relation table : edit.tables()) {
            edit.earlier(table).filter(old -> table.parents().isEmpty()).ifPresent(old -> {
                Relation root = edit.before().catalog().root(old);
                TableName from =
                        new TableName(database, renamedSchemas.getOrDefault(root.schema(), root.schema()), root.name());
                if (!from.equals(Names.declared(table, edit.after()))) {
                    sources.put(Names.declared(table, edit.after()), from);
                }
            });
        }
        // A name that a table has left is free again, unless the table that left it was only a partition.
        Topology source = topology;
        for (Relation table : edit.tables()) {
            TableName from = sources.get(Names.declared(table, edit.after()));
            if (from != null && edit.earlier(table).orElseThrow().parents().isEmpty()) {
                topology = topology.withUndeclared(from);
            }
        }
        sources.forEach((to, from) -> topology = topology.withPlacementOf(to, source, from));
    }

    /** A table that joins or leaves an extension stays where it is. */
    private void extensionMembers() {
        Placements after = new Placements(edit.after().catalog(), topology);
        for (Relation table : edit.tables()) {
            Relation old = edit.earlier(table).orElse(table);
            if (table.parents().isEmpty() && old.ofExtension() != table.ofExtension()) {
                TableName name = Names.declared(table, edit.after());
                if (after.isCopiedForExtension(table)) {
                    topology = topology.withDeclared(name);
                } else if (edit.placementsBefore().isCopiedForExtension(old)) {
                    topology = topology.withReference(name);
                }
            }
        }
    }

    private void columns() {
        for (Relation table : edit.tables()) {
            Relation old = table.parents().isEmpty() ? edit.earlier(table).orElse(table) : table;
            if (old.columns().equals(table.columns())) {
                continue;
            }
            for (Attribute column : table.columns()) {
                old.columns().stream()
                        .filter(was ->
                                was.number() == column.number() && !was.name().equals(column.name()))
                        .forEach(was -> topology = topology.withColumnRenamed(
                                Names.declared(table, edit.after()), was.name(), column.name()));
            }
        }
    }
}
