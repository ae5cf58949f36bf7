package dev.neki.server.engine.context;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.topology.ShardId;
import java.util.Set;

/** Hands rows to the SQL of the schema {@code __neki}, through settings of the transaction on the authoritative shard. */
public final class ReportSettings {
    /** Starts the name of each such setting. */
    public static final String PREFIX = "__neki.report_";

    private static final ObjectMapper JSON =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private static final Set<String> SAME_FOR_ALL_ROLES = Set.of("session", "current_query");

    private ReportSettings() {}

    /** Makes a value what {@code __neki.report(name)} gives. */
    public static void put(ExecutionContext context, String name, Object value) {
        put(context, context.schema().topology().authoritativeShard(), name, value);
    }

    /** Does the same on another shard. */
    public static void put(ExecutionContext context, ShardId shard, String name, Object value) {
        if (!SAME_FOR_ALL_ROLES.contains(name)) {
            context.shards().hideFromCaller(shard, PREFIX + name);
        }
        ask(
                context,
                shard,
                "SELECT pg_catalog.set_config($1, $2, true) IS NULL",
                PREFIX + name,
                JSON.valueToTree(value).toString());
    }

    /** Makes {@code __neki.report(name)} fail again. */
    public static void remove(ExecutionContext context, String name) {
        ask(context, "SELECT pg_catalog.set_config($1, '', true)", PREFIX + name);
    }

    /** Reads a report back, with what the statement's functions have added to it. */
    public static JsonNode get(ExecutionContext context, String name) {
        try {
            return JSON.readTree(ask(context, "SELECT pg_catalog.current_setting($1)", PREFIX + name)
                    .value());
        } catch (JsonProcessingException invalid) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE, "the setting " + PREFIX + name + " is not JSON");
        }
    }

    /** Runs SQL that reads none of the user's tables on the authoritative shard, as the client. */
    public static ShardResult ask(ExecutionContext context, String sql, String... values) {
        return ask(context, context.schema().topology().authoritativeShard(), sql, values);
    }

    private static ShardResult ask(ExecutionContext context, ShardId shard, String sql, String... values) {
        ShardCall call = ShardCall.read(shard, sql, Bindings.ofText(values));
        return context.shards().run(call.with(ShardCall.Trait.DRAINED).with(ShardCall.Trait.ANY_EPOCH));
    }
}
