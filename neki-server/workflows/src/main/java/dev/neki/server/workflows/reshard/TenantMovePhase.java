package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Moves a few rows and leaves the tables' files alone. A shadow on the shard that gains them has only those rows. The
 * switch inserts them there and deletes them from their sources, so its pause grows with them.
 *
 * <p>A table is rewritten as in any other move if something of the user's would notice those statements, or if no index
 * finds a key's rows.
 */
record TenantMovePhase(Site origin, Goal.Tenant goal) implements MigrationPhase {
    private static final long MAX_ROWS = 20_000;
    private static final long MAX_BYTES = 32L << 20;

    private static final String UNFIT = """
            SELECT name FROM unnest($1, $2) AS wanted (name, first_key) JOIN pg_class c ON c.oid = to_regclass(name)
            WHERE c.relhasrules OR c.relforcerowsecurity
            OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R')
                AND NOT (tgisinternal AND tgname ~ '^(__neki_|neki_move$)'))
            OR EXISTS (SELECT FROM pg_publication WHERE pubname !~ '^neki_move_')
            OR NOT EXISTS (
                SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am ON pg_am.oid = i.relam
                JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
                WHERE indrelid = c.oid AND attname = first_key AND amname IN ('btree', 'hash') AND indisvalid AND indpred IS NULL)""";

    @Override
    public MovePlan plan(Schema schema) {
        MovePlan whole = MovePlan.of(schema, goal.target(schema));
        List<Transfer> needed = whole.transfers().stream()
                .filter(transfer -> !mayStay(transfer, schema))
                .toList();
        List<Transfer> narrow = needed.stream()
                .flatMap(transfer -> narrowed(transfer, schema).stream())
                .toList();
        Set<String> unfit = origin
                .each(
                        schema.topology().shards(),
                        UNFIT,
                        narrow.stream().map(Transfer::source).toList(),
                        narrow.stream()
                                .map(transfer -> transfer.keys().columns().getFirst())
                                .toList())
                .values()
                .stream()
                .flatMap(List::stream)
                .map(List::getFirst)
                .collect(Collectors.toSet());
        return new MovePlan(
                schema,
                whole.after(),
                needed.stream()
                        .map(transfer -> unfit.contains(transfer.source())
                                ? transfer
                                : narrowed(transfer, schema).orElse(transfer))
                        .toList());
    }

    /** A row without a key may be on any shard of its table. */
    private static boolean mayStay(Transfer transfer, Schema schema) {
        return before(transfer, schema) instanceof Placement.Sharded from
                && transfer.placement() instanceof Placement.Sharded to
                && from.columns().isEmpty()
                && transfer.content() instanceof Transfer.Rows
                && to.shards().containsAll(from.shards());
    }

    private static Optional<Transfer> narrowed(Transfer transfer, Schema schema) {
        if (!(before(transfer, schema) instanceof Placement.Sharded from)
                || !(transfer.placement() instanceof Placement.Sharded to)
                || transfer.keys().columns().isEmpty()) {
            return Optional.empty();
        }
        List<ShardId> losers = from.map().shardsLosingIn(to.map());
        List<ShardId> gainers = to.map().shardsLosingIn(from.map());
        return from.index().equals(to.index()) && gainers.size() == 1 && !losers.contains(gainers.getFirst())
                ? Optional.of(transfer.inPlace(losers, gainers.getFirst()))
                : Optional.empty();
    }

    private static @Nullable Placement before(Transfer transfer, Schema schema) {
        return switch (transfer.content()) {
            case Transfer.Rows rows ->
                new Placements(schema.catalog(), schema.topology())
                        .of(transfer.base())
                        .placement();
            case Transfer.Entries entries ->
                requireNonNull(OnlineKeys.indexes(schema).get(entries.index().id()))
                        .entries();
            case Transfer.NewEntries entries -> null;
        };
    }

    @Override
    public void checkCopies(MovePlan plan) {
        long rows = 0;
        long bytes = 0;
        for (Transfer transfer : inPlace(plan)) {
            String size = "SELECT count(*), pg_table_size($1) FROM (SELECT FROM %s LIMIT %d) AS first"
                    .formatted(transfer.shadow(), MAX_ROWS + 1);
            List<String> row = origin.rows(transfer.targets().getFirst(), size, transfer.shadow())
                    .getFirst();
            rows += Long.parseLong(row.getFirst());
            bytes += row.getFirst().equals("0") ? 0 : Long.parseLong(row.getLast());
        }
        if (rows > MAX_ROWS || bytes > MAX_BYTES) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "the tenant is too large to be moved during a pause");
        }
    }

    @Override
    public void beforeSwap(MovePlan plan, Work work) {
        for (Transfer transfer : inPlace(plan)) {
            String keys = SourceRows.arriving(transfer, transfer.targets(), transfer.shadow(), work);
            long inserted = sum(work.write(
                    transfer.targets(),
                    "SELECT __neki.run_as(relowner, $2, '{}') FROM pg_class WHERE oid = $1::regclass",
                    transfer.table(),
                    counting("INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %3$s"
                            .formatted(transfer.table(), transfer.columnList(), transfer.shadow()))));
            if (inserted
                    != sum(work.write(
                            transfer.sources(),
                            counting("DELETE FROM ONLY " + transfer.source() + " WHERE " + keys)))) {
                throw new PostgresException(
                        "XX001", "the copy of table " + transfer.source() + " differs from the table");
            }
        }
    }

    private static String counting(String write) {
        return "WITH written AS (" + write + " RETURNING 1) SELECT count(*) FROM written";
    }

    private static long sum(Map<ShardId, List<List<String>>> counts) {
        return counts.values().stream()
                .mapToLong(rows -> Long.parseLong(rows.getFirst().getFirst()))
                .sum();
    }

    private static List<Transfer> inPlace(MovePlan plan) {
        return plan.transfers().stream().filter(Transfer::inPlace).toList();
    }
}
