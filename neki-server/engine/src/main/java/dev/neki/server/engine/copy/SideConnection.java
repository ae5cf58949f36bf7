package dev.neki.server.engine.copy;

import dev.neki.eval.EvalContext;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks the authoritative shard about values while the client's own connections are busy with the COPY. It runs as a
 * superuser, so it is given only built-in types and functions.
 */
record SideConnection(ExecutionContext context) {
    private static final String LOCAL_TIME = """
            SELECT $2::pg_catalog.text::pg_catalog.timestamptz::pg_catalog.text
            FROM (SELECT pg_catalog.set_config('timezone', $1, true), pg_catalog.set_config('datestyle', 'ISO', true)
                OFFSET 0) AS settings""";

    ShardResult query(String sql, Bindings bindings) {
        Schema schema = context.schema();
        return context.internalSql().query(schema.topology().authoritativeShard(), schema.database(), sql, bindings);
    }

    /** Returns the transaction's time in the session's zone, which each date and time type reads as it does 'now'. */
    String now() {
        EvalContext clock = context.evaluation();
        return query(
                        LOCAL_TIME,
                        Bindings.ofText(
                                clock.settings().timeZone(),
                                clock.transactionTime().toString()))
                .value();
    }

    /** Returns the first field of each row. */
    static List<byte @Nullable []> firstFields(RowBatch batch) {
        List<byte @Nullable []> values = new ArrayList<>();
        Row row = new Row(1);
        for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
            row.point(batch.bytes(), offset);
            values.add(row.copy(0));
        }
        return values;
    }
}
