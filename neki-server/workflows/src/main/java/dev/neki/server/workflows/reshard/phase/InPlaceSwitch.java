package dev.neki.server.workflows.reshard.phase;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Streams;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.topology.ShardId;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Moves rows in a cutover's transaction: it inserts them from the shadows on the shard that gains them, and deletes them where
 * they were. The change stream sees neither. Clients wait meanwhile, so a shard gets all its tables in one statement.
 *
 * @param plan its target may be that of one of the move's {@link Slices}
 */
record InPlaceSwitch(MovePlan plan, AdminTransaction transaction) {
    /** Takes tables, and for each a query of one value and the array that is that query's parameter. */
    private static final String AS_OWNERS = """
            SELECT pg_neki.run_as(relowner, query, literals::text[], written => oid)
            FROM unnest($1, $2, $3) WITH ORDINALITY AS given (name, query, literals, place) JOIN pg_class ON oid = name::regclass
            ORDER BY place""";

    private static final String CREATE_KEY_TYPES = """
            SELECT __neki.create_row_type(type, name::regclass, ARRAY(SELECT json_array_elements_text(columns::json)))
            FROM unnest($1, $2, $3) AS given (type, name, columns)""";

    /** The rows of a table that have been inserted, and the array of their identifying columns as record literals. */
    private record Inserted(Transfer transfer, long rows, String keys) {}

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
        List<Transfer> transfers =
                plan.transfers().stream().filter(Transfer::inPlace).toList();
        if (transfers.isEmpty()) {
            return;
        }
        List<Relation> tables =
                transfers.stream().map(Transfer::base).distinct().toList();
        List<ShardId> gainers = transfers.stream()
                .flatMap(transfer -> transfer.targets().stream())
                .distinct()
                .toList();
        List<ShardId> shards = MovePlan.union(MovePlan.sourcesOf(transfers), gainers);
        transaction.call(shards, shard -> StreamMarks.beforeMove(shard, tables));
        List<Inserted> inserted = gainers.stream()
                .flatMap(shard -> insert(shard, transfers).stream())
                .filter(table -> table.rows() > 0)
                .toList();
        Map<String, Long> deleted = new HashMap<>();
        MovePlan.sourcesOf(transfers).forEach(shard -> delete(shard, inserted, deleted));
        for (Inserted table : inserted) {
            if (table.rows() != deleted.getOrDefault(table.transfer().name(), 0L)) {
                throw new PostgresException(
                        "XX001", "the copy of table " + table.transfer().source() + " differs from the table");
            }
        }
        transaction.call(shards, StreamMarks::afterMove);
    }

    private List<Inserted> insert(ShardId shard, List<Transfer> all) {
        List<Transfer> transfers = all.stream()
                .filter(transfer -> transfer.targets().contains(shard))
                .toList();
        List<String> results = asOwners(
                shard,
                transfers,
                transfers.stream().map(this::insertion).toList(),
                Collections.nCopies(transfers.size(), "{}"));
        return Streams.zip(transfers.stream(), results.stream(), (transfer, result) -> {
                    String[] countAndKeys = result.split(" ", 2);
                    return new Inserted(transfer, Long.parseLong(countAndKeys[0]), countAndKeys[1]);
                })
                .toList();
    }

    /** Adds the numbers of rows that it has deleted to a map, by the transfers' names. */
    private void delete(ShardId shard, List<Inserted> all, Map<String, Long> deleted) {
        List<Inserted> tables = all.stream()
                .filter(table -> table.transfer().sources().contains(shard))
                .toList();
        List<Transfer> transfers = tables.stream().map(Inserted::transfer).toList();
        transaction.write(
                List.of(shard),
                CREATE_KEY_TYPES,
                transfers.stream().map(transfer -> keyType(transfer).name()).toList(),
                transfers.stream().map(Transfer::table).toList(),
                transfers.stream()
                        .map(transfer -> WorkflowJson.write(identifying(transfer)))
                        .toList());
        List<String> counts = asOwners(
                shard,
                transfers,
                transfers.stream().map(InPlaceSwitch::deletion).toList(),
                tables.stream().map(Inserted::keys).toList());
        Streams.forEachPair(
                transfers.stream(),
                counts.stream(),
                (transfer, count) -> deleted.merge(transfer.name(), Long.valueOf(count), Long::sum));
    }

    /** The rows lie between the first position that has yet to move before this cutover, and the first after it. */
    private String insertion(Transfer transfer) {
        String condition = Transfer.POSITION + " >= "
                + firstMoving(transfer, plan.schema()).orElseThrow()
                + firstMoving(transfer, plan.after())
                        .map(end -> " AND " + Transfer.POSITION + " < " + end)
                        .orElse("");
        return """
                WITH written (key) AS (
                    INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s WHERE %4$s RETURNING ROW(%5$s)::text)
                SELECT format('%%s %%s', count(*), array_agg(key)) FROM written""".formatted(
                transfer.table(), list(transfer.columns()), transfer.shadow(), condition, list(identifying(transfer)));
    }

    private static String deletion(Transfer transfer) {
        return """
                WITH written AS (DELETE FROM ONLY %s WHERE (%s) IN (SELECT * FROM unnest($1::%s[])) RETURNING 1)
                SELECT count(*) FROM written""".formatted(
                transfer.table(), list(identifying(transfer)), keyType(transfer).toSql());
    }

    private List<String> asOwners(ShardId shard, List<Transfer> transfers, List<String> queries, List<String> arrays) {
        List<String> tables = transfers.stream().map(Transfer::table).toList();
        return requireNonNull(transaction
                        .write(List.of(shard), AS_OWNERS, tables, queries, arrays)
                        .get(shard))
                .stream()
                .map(List::getFirst)
                .toList();
    }

    private static Optional<Long> firstMoving(Transfer transfer, Schema schema) {
        return RangeChange.of(transfer, schema).orElseThrow().firstMoving();
    }

    private static QualifiedName keyType(Transfer transfer) {
        return QualifiedName.of("pg_neki_move", transfer.name() + "_key");
    }

    private static String list(List<String> columns) {
        return columns.stream().map(Quoting::identifier).collect(joining(", "));
    }
}
