package dev.neki.server.workflows.reshard;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgRole;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.admin.Action;
import dev.neki.server.engine.admin.AdminErrors;
import dev.neki.server.engine.admin.ImportUrls;
import dev.neki.server.engine.admin.PlacementRequests;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.advice.PlacementNotices;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.importing.SchemaImport;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.ShardId;
import dev.neki.topology.ShardIndex;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import dev.neki.topology.store.TopologyStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns the calls of the resharding functions into goals. */
record WorkflowRequests(Cluster cluster, TopologyStore store, WorkflowControl control, OnlinePlacement online) {
    Map<String, Action> actions() {
        Map<String, Action> own = Map.of(
                "reshard", this::reshard,
                "move_range", this::moveRange,
                "move_tenant", this::moveTenant,
                "change_shard_key", this::changeKey,
                "move_to_topology", this::moveToTopology,
                "import_schema", (request, context) -> SchemaImport.run(cluster, source(request, context), context),
                "import_rows", this::importRows,
                "switch_workflow",
                        (request, context) ->
                                control.letSwitch(request.path("max_pause_ms").asLong(), waits(request), context),
                "cancel_workflow", (request, context) -> control.cancel(waits(request), context));
        Map<String, Action> all =
                new HashMap<>(Map.of("shard", this::place, "reference", this::place, "unshard", this::place));
        own.forEach((kind, action) -> all.put(kind, (request, context) -> {
            Operators.require(context, "run workflows");
            if (!isOnItsOwn(request, context)) {
                throw new PostgresException(
                        SqlState.ACTIVE_SQL_TRANSACTION,
                        "__neki." + kind + " must be the only call in its transaction");
            }
            action.carryOut(request, context);
        }));
        return all;
    }

    private static boolean isOnItsOwn(JsonNode request, ExecutionContext context) {
        return context.frame().isWholeTransaction()
                && request.path(Action.ALONE).asBoolean()
                && !context.shards().isReadOnly();
    }

    /** The functions that place one table move its rows online where a transaction would block clients. */
    private void place(JsonNode request, ExecutionContext context) {
        Operators.require(context, "change the topology");
        PlacementRequests placement = new PlacementRequests(store, context);
        Relation table = placement.table(request);
        Schema schema = context.schema();
        String kind = request.path("kind").asText();
        List<String> key = kind.equals("shard") ? placement.key(table, request.path("columns")) : null;
        if (key != null) {
            new PlacementNotices(context).ofSharding(table, key).forEach(context.client()::notice);
        }
        Goal goal = kind.equals("unshard")
                ? new Goal.Unsharded(schema.database(), table.oid())
                : new Goal.Table(schema.database(), table.oid(), key);
        if (!isOnItsOwn(request, context) || !online.isWorthAWorkflow(table, schema, goal.target(schema))) {
            placement.carryOut(request);
        } else if (kind.equals("shard")) {
            changeKey(request, context);
        } else if (kind.equals("unshard")) {
            start(goal, "bring " + Names.sql(table) + " to " + cluster.authoritative(), request, context);
        } else {
            start(goal, "copy " + Names.sql(table) + " to every shard", request, context);
        }
    }

    private void changeKey(JsonNode request, ExecutionContext context) {
        PlacementRequests placement = new PlacementRequests(store, context);
        Relation table = placement.table(request);
        List<String> columns = placement.key(table, request.path("columns"));
        Goal goal = new Goal.Table(context.schema().database(), table.oid(), columns);
        start(goal, "shard " + Names.sql(table) + " by " + columns, request, context);
    }

    private void reshard(JsonNode request, ExecutionContext context) {
        List<ShardId> shards = request.path("shards")
                .valueStream()
                .map(shard -> new ShardId(shard.asText()))
                .toList();
        Topology wanted = current(context).withEvenRanges(request.path("group").textValue(), shards);
        start(new Goal.Ranges(wanted.toJson()), "spread over " + shards, request, context);
    }

    private void moveRange(JsonNode request, ExecutionContext context) {
        String start = request.path("start").textValue();
        String end = request.path("end").textValue();
        ShardId shard = new ShardId(required(request, "shard"));
        Topology wanted = current(context).withRange(request.path("group").textValue(), start, end, shard);
        String range = Objects.requireNonNullElse(start, "") + "-" + Objects.requireNonNullElse(end, "");
        start(new Goal.InPlace(wanted.toJson()), "move the range " + range + " to " + shard, request, context);
    }

    private void moveTenant(JsonNode request, ExecutionContext context) {
        Relation table = new PlacementRequests(store, context).table(request);
        TableName name = Names.declared(table, context.schema());
        Topology topology = current(context);
        List<String> columns =
                topology.shardIndex(name).map(ShardIndex::columns).orElse(List.of());
        if (columns.isEmpty() || columns.size() != request.path("key").size()) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "give one value for each column of the shard key of table \"" + table.name() + "\", which is "
                            + columns);
        }
        List<KeyValue> key = new ArrayList<>();
        for (String column : columns) {
            key.add(keyValue(table, column, request.path("key").path(key.size()).textValue(), context));
        }
        ShardId shard = new ShardId(required(request, "shard"));
        Goal goal = new Goal.InPlace(topology.withKeyOn(name, key, shard).toJson());
        start(goal, "move one key of " + Names.sql(table) + " to " + shard, request, context);
    }

    /** Has Postgres read the value as the column would store it, under the client's settings. */
    private static KeyValue keyValue(Relation table, String name, @Nullable String text, ExecutionContext context) {
        Attribute column = table.column(name)
                .orElseThrow(() -> new PostgresException("42703", "shard key column \"" + name + "\" does not exist"));
        PgType type = context.schema().catalog().baseType(column.type());
        KeyType keyType = context.schema()
                .placements()
                .keyType(type)
                .orElseThrow(() -> new PostgresException("42804", "type " + type.name() + " cannot be a shard key"));
        ShardId shard = context.schema().topology().authoritativeShard();
        String spelling = "SELECT pg_catalog.format_type($1, $2)";
        String typeName = context.shards()
                .run(ShardCall.read(
                        shard,
                        spelling,
                        AdminTransaction.bind(Integer.toUnsignedString(column.type()), column.typmod())))
                .value();
        Bindings value = Bindings.ofText(text).withResultFormats(List.of(Format.BINARY));
        RowBatch batch = context.shards()
                .run(ShardCall.read(shard, "SELECT $1::" + typeName, value).with(Trait.ONCE))
                .batches()
                .getFirst();
        Row row = new Row(1);
        row.point(batch.bytes(), batch.start());
        byte[] binary = row.copy(0);
        return binary == null ? KeyValue.NULL : keyType.fromBinary(binary);
    }

    private void moveToTopology(JsonNode request, ExecutionContext context) {
        String database = context.schema().database();
        Topology wanted = Topology.fromJson(required(request, "document"));
        if (!wanted.authoritativeShard().equals(cluster.authoritative())) {
            throw AdminErrors.invalidArgument(
                    "the authoritative shard cannot change",
                    "Keep " + cluster.authoritative() + " as the authoritative one.");
        }
        PlacementRequests placement = new PlacementRequests(store, context);
        placement.requireSameElsewhere(wanted.withOtherDatabasesOf(placement.whole(), database), wanted);
        start(
                new Goal.Document(database, current(context).toJson(), wanted.toJson()),
                "move to a new topology",
                request,
                context);
    }

    private void importRows(JsonNode request, ExecutionContext context) {
        start(source(request, context), "import into " + context.schema().database(), request, context);
    }

    /**
     * Requires a superuser, because the router connects to the given address and runs the source's DDL as the caller.
     */
    private static Goal.Import source(JsonNode request, ExecutionContext context) {
        Schema schema = context.schema();
        if (!schema.catalog()
                .role(context.frame().role())
                .map(PgRole::superuser)
                .orElse(false)) {
            throw new PostgresException(SqlState.INSUFFICIENT_PRIVILEGE, "only a superuser may import");
        }
        return new Goal.Import(
                schema.database(),
                ImportUrls.open(required(request, "url")),
                request.path("trusted").textValue());
    }

    private Topology current(ExecutionContext context) {
        return cluster.current(context.schema().database()).topology();
    }

    private void start(Goal goal, String description, JsonNode request, ExecutionContext context) {
        control.start(goal, description, request.path("auto_switch").asBoolean(true), waits(request), context);
    }

    private static boolean waits(JsonNode request) {
        return request.path("wait").asBoolean(true);
    }

    private static String required(JsonNode request, String argument) {
        if (!request.path(argument).isTextual()) {
            throw new PostgresException("22004", "the " + argument + " must not be null");
        }
        return request.path(argument).asText();
    }
}
