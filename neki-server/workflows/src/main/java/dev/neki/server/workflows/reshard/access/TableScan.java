package dev.neki.server.workflows.reshard.access;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.SqlFiles;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A query over all rows of a user's table, without its inheritance children. To plan it runs the table's index and
 * statistics expressions, so the table's owner opens a cursor for it, and the workflow only fetches.
 *
 * @param query reads the table by the name {@link #SOURCE}
 */
public record TableScan(QualifiedName table, String query) {
    public static final QualifiedName SOURCE = QualifiedName.of("source");

    /** Postgres stores what one FETCH returns before it sends any of it. */
    private static final int FETCH_ROWS = 20_000;

    private static final String OPEN_ON_SOURCE = SqlFiles.read(TableScan.class, "open-source-scan.sql");
    private static final String NAME_THE_SCAN =
            "SELECT set_config('__neki.table', %s, true), set_config('__neki.query', %s, true)";
    private static final String OPENED_CURSOR = "SELECT current_setting('__neki.cursor')";

    /** Returns the few rows of each server. */
    public Map<ShardId, List<List<String>>> rows(AdminTransaction transaction, List<ShardId> servers) {
        Map<ShardId, String> reads = open(transaction, servers, "ALL");
        return transaction.call(servers, server -> read(server, reads).with(ShardCall.Trait.DRAINED));
    }

    /** Reads all servers at once, and passes their rows on as they arrive. */
    public void stream(AdminTransaction transaction, List<ShardId> servers, Consumer<RowBatch> batches) {
        Map<ShardId, String> reads = open(transaction, servers, Integer.toString(FETCH_ROWS));
        Map<ShardId, Long> counts = new HashMap<>();
        List<ShardRows> streams = new ArrayList<>();
        servers.forEach(server -> streams.add(transaction.shards().start(read(server, reads))));
        while (!streams.isEmpty()) {
            ShardRows stream = transaction.shards().awaitAny(streams);
            ShardId server = stream.shard();
            RowBatch batch = stream.next();
            if (batch != null) {
                counts.merge(server, (long) batch.count(), Long::sum);
                batches.accept(batch);
                continue;
            }
            streams.remove(stream);
            Long fetched = counts.remove(server);
            if (fetched != null && fetched == FETCH_ROWS) {
                streams.add(transaction.shards().start(read(server, reads)));
            }
        }
    }

    /**
     * Returns the few rows of such a query on an import's source, and undoes whatever the owner's code has done.
     *
     * @param source a connection that is in no transaction
     * @param table its name as SQL spells it
     */
    public static List<List<@Nullable String>> rowsOnSource(SqlRunner source, String table, String query) {
        source.rows("BEGIN");
        try {
            source.rows(NAME_THE_SCAN.formatted(Quoting.string(table), Quoting.string(query)));
            source.rows(OPEN_ON_SOURCE);
            return source.rows("FETCH ALL FROM "
                    + Quoting.identifier(source.values(OPENED_CURSOR).getFirst()));
        } finally {
            source.rows("ROLLBACK");
        }
    }

    /** Returns the statement that reads the next rows on each server. An import's source has none of our functions. */
    private Map<ShardId, String> open(AdminTransaction transaction, List<ShardId> servers, String count) {
        boolean onSource = servers.contains(AdminDatabase.IMPORT_SOURCE);
        if (onSource) {
            transaction.each(servers, NAME_THE_SCAN.formatted("$1", "$2"), table.toSql(), query);
            transaction.script(servers, OPEN_ON_SOURCE);
        }
        Map<ShardId, List<List<String>>> cursors = onSource
                ? transaction.each(servers, OPENED_CURSOR)
                : transaction.each(servers, "SELECT pg_neki.open_scan($1, $2)", table.toSql(), query);
        Map<ShardId, String> reads = new HashMap<>();
        cursors.forEach((server, cursor) -> reads.put(
                server,
                "FETCH " + count + " FROM "
                        + Quoting.identifier(cursor.getFirst().getFirst())));
        return reads;
    }

    private static ShardCall read(ShardId server, Map<ShardId, String> reads) {
        return ShardCall.read(server, requireNonNull(reads.get(server)), Bindings.NONE);
    }
}
