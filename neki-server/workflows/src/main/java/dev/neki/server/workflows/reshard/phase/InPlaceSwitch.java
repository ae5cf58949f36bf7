package dev.neki.server.workflows.reshard.phase;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;

/**
 * Moves one table's rows in a cutover's transaction: it inserts them from the shadow on the shard that gains them, and deletes
 * them where they were. The change stream sees neither.
 *
 * @param plan its target may be that of one of the move's {@link Slices}
 */
record InPlaceSwitch(Transfer transfer, MovePlan plan, AdminTransaction transaction) {
    /** Takes a table, a query that gives one value, and the array that is the query's own parameter. */
    static final String AS_OWNER =
            "SELECT pg_neki.run_as(relowner, $2, $3::text::text[], written => oid) FROM pg_class WHERE oid = $1::regclass";

    /** Returns the columns by which a transfer's rows are found on their old shard. Rows that agree in them move together. */
    static List<String> identifying(Transfer transfer) {
        return transfer.base()
                .primaryKey()
                .filter(key -> transfer.content() instanceof Transfer.Rows)
                .map(key -> key.keys().stream()
                        .map(part -> requireNonNull(part.column()))
                        .toList())
                .orElse(transfer.keys().columns());
    }

    void run() {
        List<ShardId> shards = MovePlan.union(transfer.sources(), transfer.targets());
        transaction.call(shards, shard -> StreamMarks.beforeMove(shard, transfer.base()));
        long inserted = insert();
        if (inserted > 0 && inserted != delete()) {
            throw new PostgresException("XX001", "the copy of table " + transfer.source() + " differs from the table");
        }
        transaction.call(shards, StreamMarks::afterMove);
    }

    private long insert() {
        String insert = "INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s %3$s"
                .formatted(transfer.table(), list(transfer.columns()), fromMovingRows());
        return count(transfer.targets(), insert, "{}");
    }

    private long delete() {
        List<String> columns = identifying(transfer);
        String keys = asOwner(
                        transfer.targets(),
                        "SELECT array_agg(ROW(%s)::text)::text %s".formatted(list(columns), fromMovingRows()),
                        "{}")
                .getFirst();
        String type = transfer.name() + "_key";
        transaction.write(
                transfer.sources(), "SELECT __neki.create_row_type($1, $2, $3)", type, transfer.source(), columns);
        String delete = "DELETE FROM ONLY %s WHERE (%s) IN (SELECT * FROM unnest($1::%s[]))"
                .formatted(
                        transfer.source(),
                        list(columns),
                        QualifiedName.of("pg_neki_move", type).toSql());
        return count(transfer.sources(), delete, keys);
    }

    /** They lie between the first position that has yet to move before this cutover, and the first after it. */
    private String fromMovingRows() {
        long start = firstMoving(plan.schema()).orElseThrow();
        return "FROM %s WHERE %s >= %d".formatted(transfer.shadow(), Transfer.POSITION, start)
                + firstMoving(plan.after())
                        .map(end -> " AND " + Transfer.POSITION + " < " + end)
                        .orElse("");
    }

    private Optional<Long> firstMoving(Schema schema) {
        return RangeChange.of(transfer, schema).orElseThrow().firstMoving();
    }

    private long count(List<ShardId> shards, String write, String array) {
        return asOwner(shards, "WITH written AS (" + write + " RETURNING 1) SELECT count(*) FROM written", array)
                .stream()
                .mapToLong(Long::parseLong)
                .sum();
    }

    private List<String> asOwner(List<ShardId> shards, String query, String array) {
        return transaction.write(shards, AS_OWNER, transfer.table(), query, array).values().stream()
                .map(rows -> rows.getFirst().getFirst())
                .toList();
    }

    private static String list(List<String> columns) {
        return columns.stream().map(Quoting::identifier).collect(joining(", "));
    }
}
