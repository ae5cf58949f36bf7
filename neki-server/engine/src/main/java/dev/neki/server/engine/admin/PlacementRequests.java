package dev.neki.server.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.ddl.SchemaEditor;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import dev.neki.topology.store.TopologyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Carries out {@code shard_table}, {@code reference_table}, {@code unshard_table} and {@code set_data_topology}. */
public final class PlacementRequests {
    private final TopologyStore store;
    private final ExecutionContext context;
    private final Schema schema;

    public PlacementRequests(TopologyStore store, ExecutionContext context) {
        this.store = store;
        this.context = context;
        this.schema = context.schema();
    }

    /** Returns this database's topology, with what is published of the others. */
    public Topology whole() {
        return schema.topology().withOtherDatabasesOf(store.read().orElseThrow().topology(), schema.database());
    }

    /** Changes the topology in the client's transaction, with the tables locked for as long as their rows take. */
    public void carryOut(JsonNode request) {
        Operators.require(context, "change the topology");
        SchemaEditor editor = new SchemaEditor(context);
        switch (request.path("kind").asText()) {
            case "shard" -> {
                Relation table = table(request);
                editor.place(
                        schema.topology()
                                .withSharded(Names.declared(table, schema), key(table, request.path("columns"))),
                        true);
            }
            case "unshard" ->
                editor.place(schema.topology().withUnsharded(Names.declared(table(request), schema)), true);
            case "reference" ->
                editor.place(schema.topology().withReference(Names.declared(table(request), schema)), true);
            default ->
                editor.place(
                        replacement(
                                request.path("document").asText(),
                                request.path("overwrite").asBoolean()),
                        false);
        }
    }

    /** Returns the table that a request names, if it can be placed. */
    public Relation table(JsonNode request) {
        Relation table = schema.catalog()
                .findRelation((int) request.path("table").asLong())
                .filter(found -> found.isTable()
                        && !found.isSystem()
                        && !found.isTemporary()
                        && !found.schema().equals(Placements.INTERNAL_SCHEMA))
                .orElseThrow(() -> new PostgresException("42809", "only a user's permanent table can be placed"));
        if (!table.parents().isEmpty()) {
            throw Diagnostic.error("42809", "table \"" + table.name() + "\" is placed as its parent is")
                    .withHint("Place the parent table.")
                    .toException();
        }
        return table;
    }

    /** Returns the given columns, or else the primary key's, if they can be the table's shard key. */
    public List<String> key(Relation table, JsonNode given) {
        List<String> columns = new ArrayList<>();
        given.forEach(column -> columns.add(column.asText()));
        if (columns.isEmpty()) {
            table.primaryKey().stream()
                    .flatMap(key -> key.keys().stream())
                    .map(Index.Key::column)
                    .filter(Objects::nonNull)
                    .forEach(columns::add);
        }
        for (String column : columns) {
            if (table.column(column).isEmpty()) {
                throw new PostgresException(
                        "42703", "column \"" + column + "\" of relation \"" + table.name() + "\" does not exist");
            }
        }
        // A group with one shard would take any key, and the table would fail once the group has spread.
        Topology spread = Topology.ofShards(2).withSharded(Names.declared(table, schema), columns);
        String problem = new Placements(schema.catalog(), spread).of(table).problem();
        if (problem != null) {
            throw AdminErrors.invalidKey(problem);
        }
        return columns;
    }

    private Topology replacement(String document, boolean overwrite) {
        Topology wanted = Topology.fromJson(document);
        Topology current = whole();
        if (!overwrite && !current.declaredTables().isEmpty() && !wanted.equals(current)) {
            throw Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "the topology already places tables")
                    .withHint("Pass overwrite => true to replace it.")
                    .toException();
        }
        List<ShardId> shards = current.shards();
        if (!wanted.shards().equals(shards) || !wanted.authoritativeShard().equals(current.authoritativeShard())) {
            throw AdminErrors.invalidArgument(
                    "set_data_topology cannot add or remove shards, or change the authoritative one",
                    "Name the shards " + shards + ", with " + current.authoritativeShard()
                            + " as the authoritative one, or call __neki.move_to_topology.");
        }
        requireSameElsewhere(current, wanted);
        return wanted;
    }

    /** Throws if two topologies place a table of another database differently. */
    public void requireSameElsewhere(Topology current, Topology wanted) {
        Stream.concat(current.declaredTables().stream(), wanted.declaredTables().stream())
                .filter(table -> !table.database().equals(schema.database()))
                .filter(table -> !wanted.placement(table).equals(current.placement(table)))
                .findFirst()
                .ifPresent(PlacementRequests::refuseElsewhere);
    }

    private static void refuseElsewhere(TableName table) {
        throw AdminErrors.invalidArgument(
                "this would change the placement of " + table + ", which is in another database",
                "Make that change while connected to database \"" + table.database() + "\".");
    }
}
