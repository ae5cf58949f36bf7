package dev.neki.server.workflows.reshard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads those rows of a transfer's sources that its shadows are to have. */
final class SourceRows {
    /** Several keys have one position only under a modulo index, or if their hashes collide. */
    private static final int MAX_KEYS = 1000;

    private SourceRows() {}

    /** Reads all sources at once into a pipe, and returns the number of rows. */
    static long scan(Transfer transfer, Work reader, RowPipe pipe, LongConsumer progress) {
        String query = "SELECT " + transfer.columnList() + " FROM " + fromClause(transfer, reader);
        long count = read(transfer, transfer.sources(), query, reader, fields -> pipe.add(true, fields), progress);
        pipe.finish();
        return count;
    }

    /** Returns what follows FROM in a query for the rows. Only the router knows a key's position, so it sees every key. */
    static String fromClause(Transfer transfer, Work reader) {
        return "ONLY " + transfer.source()
                + (transfer.inPlace()
                        ? " WHERE " + arriving(transfer, transfer.sources(), transfer.source(), reader)
                        : "");
    }

    /** Returns a condition for those keys of a table that belong on the transfer's targets. */
    static String arriving(Transfer transfer, List<ShardId> shards, String table, Work work) {
        Transfer keys = transfer.keys();
        Set<String> conditions = new TreeSet<>();
        AtomicBoolean arrives = new AtomicBoolean();
        RowPipe router = RowPipe.of(
                keys,
                work,
                (shard, added, literal) -> arrives.set(keys.targets().contains(shard)));
        read(
                keys,
                shards,
                "SELECT DISTINCT " + keys.columnList() + " FROM ONLY " + table,
                work,
                fields -> {
                    router.add(true, fields);
                    if (arrives.get()
                            && conditions.add(equalTo(keys.columns(), fields))
                            && conditions.size() > MAX_KEYS) {
                        throw new PostgresException(
                                SqlState.PROGRAM_LIMIT_EXCEEDED,
                                "more than " + MAX_KEYS + " keys of " + table + " move");
                    }
                },
                count -> {});
        return conditions.isEmpty() ? "false" : String.join(" OR ", conditions);
    }

    private static String equalTo(List<String> columns, byte[] @Nullable [] fields) {
        StringJoiner all = new StringJoiner(" AND ");
        for (int index = 0; index < fields.length; index++) {
            byte[] field = fields[index];
            all.add(Quoting.identifier(columns.get(index))
                    + (field == null ? " IS NULL" : " = " + Quoting.string(new String(field, UTF_8))));
        }
        return all.toString();
    }

    private static long read(
            Transfer transfer,
            List<ShardId> shards,
            String query,
            Work reader,
            Consumer<byte[] @Nullable []> rows,
            LongConsumer progress) {
        List<ShardRows> streams = new ArrayList<>();
        shards.forEach(shard -> streams.add(reader.shards().start(ShardCall.read(shard, query, Bindings.NONE))));
        Row row = new Row(transfer.columns().size());
        long count = 0;
        while (!streams.isEmpty()) {
            ShardRows stream = reader.shards().awaitAny(streams);
            RowBatch batch = stream.next();
            if (batch == null) {
                streams.remove(stream);
                continue;
            }
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                rows.accept(IntStream.range(0, row.width()).mapToObj(row::copy).toArray(byte[][]::new));
                count++;
            }
            progress.accept(count);
        }
        return count;
    }
}
