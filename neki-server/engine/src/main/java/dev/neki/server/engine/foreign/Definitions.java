package dev.neki.server.engine.foreign;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.neki.eval.Settings;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.Source;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads servers and foreign tables, with a role's credentials, from the authoritative shard in the client's transaction. */
public final class Definitions {
    private static final JsonMapper JSON = new JsonMapper();

    private Definitions() {}

    /** Returns a table whose columns are in the order of its relation's, or throws unless the role may read those named. */
    public static ForeignTable table(int oid, String role, List<String> named, ExecutionContext context) {
        String columns =
                Types.arrayOf(Oid.TEXT).orElseThrow().print(ArrayValue.of(new ArrayList<>(named)), Settings.DEFAULT);
        return read(
                        ForeignTable.class,
                        context,
                        "SELECT __neki.foreign_table($1, $2, $3, $4)",
                        Integer.toUnsignedString(oid),
                        role,
                        columns)
                .orElseThrow(() -> new PostgresException(SqlState.UNDEFINED_TABLE, "a foreign table has been dropped"));
    }

    /** Returns a server for the client's role, if there is one of that name that a connector serves. */
    public static Optional<Source> source(String server, ExecutionContext context) {
        return read(
                Source.class,
                context,
                "SELECT __neki.foreign_source($1, $2, $3)",
                server,
                context.frame().role());
    }

    private static <T> Optional<T> read(Class<T> type, ExecutionContext context, String sql, String... values) {
        ShardCall call =
                ShardCall.read(context.schema().topology().authoritativeShard(), sql, Bindings.withPermit(values));
        String json = context.shards()
                .run(call.with(ShardCall.Trait.DRAINED).with(ShardCall.Trait.SECRET))
                .text()
                .getFirst()
                .getFirst();
        try {
            return json == null ? Optional.empty() : Optional.of(JSON.readValue(json, type));
        } catch (JsonProcessingException malformed) {
            // The cause would quote the credentials.
            throw new PostgresException(SqlState.INTERNAL_ERROR, "the definition of a foreign server cannot be read");
        }
    }
}
