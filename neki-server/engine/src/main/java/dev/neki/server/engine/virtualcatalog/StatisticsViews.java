package dev.neki.server.engine.virtualcatalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.TableRef;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.time.OffsetDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Postgres's views of cumulative statistics, with the counters of all shards. The rows are the authoritative shard's, and
 * so are their OIDs. The views that list a server's slots and standbys have no sum, and are refused.
 */
record StatisticsViews(ExecutionContext context) {
    private static final Pattern OF_RELATIONS =
            Pattern.compile("pg_stat(io)?_(all|user)_(tables|indexes)|pg_stat_xact_(all|user)_tables");

    /** The other views, each with the expression that names one of its rows alike on every shard. */
    private static final Map<String, String> KEYS = Map.of(
            "pg_stat_user_functions", "funcid::pg_catalog.regprocedure",
            "pg_stat_xact_user_functions", "funcid::pg_catalog.regprocedure",
            "pg_stat_database", "datname",
            "pg_stat_io", "backend_type, ' ', object, ' ', context",
            "pg_stat_slru", "name",
            "pg_stat_wal", "''",
            "pg_stat_archiver", "''",
            "pg_stat_bgwriter", "''",
            "pg_stat_checkpointer", "''");

    private static final Set<String> OF_ONE_SERVER = Set.of(
            "pg_get_replication_slots",
            "pg_stat_get_activity",
            "pg_replication_origin_status",
            "pg_stat_replication_slots",
            "pg_stat_replication");

    private static final Set<String> OWN_SCHEMAS = Set.of(Placements.INTERNAL_SCHEMA, "pg_neki_move");

    /** Counts of commands, each of which every shard runs, and a size. */
    private static final Pattern NOT_ADDITIVE = Pattern.compile("(auto)?(vacuum|analyze)_count|op_bytes");

    private static final Pattern TIME_OF_LAST = Pattern.compile("last_.*(?<!_wal)");

    /** Whether this is the name of a view whose counters add up. */
    static boolean isSummed(String name) {
        return KEYS.containsKey(name) || OF_RELATIONS.matcher(name).matches();
    }

    /** Whether this is the name of a view or a function that only one server can answer. */
    static boolean isOfOneServer(String name) {
        return OF_ONE_SERVER.contains(name);
    }

    static PostgresException refusal(String name) {
        return PostgresException.unsupported(
                name + " lists what one server has, and there are several shards",
                "Ask each shard for its own, after SET __neki.shard.");
    }

    /** Returns what reads a view's report, in the view's place. */
    static DerivedTable replacement(TableRef view) {
        String name = view.name().name();
        String sql = "SELECT * FROM pg_catalog.jsonb_populate_recordset(NULL::pg_catalog.%1$s, __neki.report('%1$s'))"
                .formatted(name);
        return new DerivedTable(
                false, (Query) Parser.parse(sql).getFirst(), requireNonNullElse(view.alias(), Alias.of(name)));
    }

    /** Returns the rows of a view that {@link #isSummed}. */
    List<ObjectNode> rows(String view) {

        String key = KEYS.getOrDefault(
                view, view.endsWith("indexes") ? "indexrelid::pg_catalog.regclass" : "relid::pg_catalog.regclass");
        String sql = "SELECT pg_catalog.concat(%s), pg_catalog.to_jsonb(counted.*) FROM pg_catalog.%s counted"
                .formatted(key, view);
        Map<ShardId, List<List<@Nullable String>>> parts = ShardRows.ask(context, sql, Bindings.NONE);
        Map<String, ObjectNode> sums =
                byKey(requireNonNull(parts.remove(context.schema().topology().authoritativeShard())));
        for (ShardId shard : parts.keySet()) {
            byKey(parts.get(shard)).forEach((name, part) -> {
                ObjectNode sum = sums.get(name);
                if (sum != null && KEYS.containsKey(view)) {
                    add(sum, part, false);
                } else if (sum != null) {
                    addOfTable(sum, part, shard);
                }
            });
        }
        return sums.values().stream()
                .filter(row -> !OWN_SCHEMAS.contains(row.path("schemaname").asText()))
                .toList();
    }

    private void addOfTable(ObjectNode sum, ObjectNode part, ShardId shard) {
        Schema schema = context.schema();
        schema.catalog()
                .relation(sum.path("schemaname").asText(), sum.path("relname").asText())
                .map(table -> schema.placements().of(table).placement())
                .filter(placement -> placement.shards().contains(shard))
                .ifPresent(placement -> add(sum, part, placement instanceof Placement.Reference));
    }

    /** Adds one shard's counters. Each copy of a reference table counts the same rows, in the columns named {@code n_*}. */
    private static void add(ObjectNode sum, ObjectNode part, boolean isCopy) {
        for (Map.Entry<String, JsonNode> field : part.properties()) {
            String column = field.getKey();
            JsonNode known = sum.path(column);
            JsonNode value = field.getValue();
            if (known.isNumber() && value.isNumber()) {
                boolean adds = !NOT_ADDITIVE.matcher(column).matches() && !(isCopy && column.startsWith("n_"));
                if (!adds) {
                    sum.put(column, Math.max(known.longValue(), value.longValue()));
                } else if (known.isIntegralNumber() && value.isIntegralNumber()) {
                    sum.put(column, known.bigIntegerValue().add(value.bigIntegerValue()));
                } else {
                    sum.put(column, known.doubleValue() + value.doubleValue());
                }
            } else if (TIME_OF_LAST.matcher(column).matches()
                    && value.isTextual()
                    && (known.isNull() || isLater(value, known))) {
                sum.set(column, value);
                // The archiver names the file that goes with each time.
                String file = column.replace("_time", "_wal");
                if (part.has(file)) {
                    sum.set(file, part.get(file));
                }
            }
        }
    }

    private static boolean isLater(JsonNode time, JsonNode other) {
        return OffsetDateTime.parse(time.asText()).isAfter(OffsetDateTime.parse(other.asText()));
    }

    private static Map<String, ObjectNode> byKey(List<List<@Nullable String>> result) {
        Map<String, ObjectNode> rows = new LinkedHashMap<>();
        result.forEach(
                row -> rows.put(requireNonNull(row.getFirst()), ShardRows.decode(row.getLast(), ObjectNode.class)));
        return rows;
    }
}
