package dev.neki.server.workflows.reshard.phase;

import com.google.common.base.Splitter;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.Names;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Cuts a move in place into slices of its range, each of which one cutover can move during a short pause. A slice's cutover
 * stores a topology in which the new owner has the range up to the slice's end. The shadows follow its deletions on the old
 * shard like any others, so they serve all slices.
 *
 * @param plan the whole of what is still to move
 */
record Slices(AdminDatabase admin, MovePlan plan) {
    private static final long MAX_ROWS = 20_000;
    private static final long MAX_BYTES = 32L << 20;

    private static final String AS_OWNER =
            "SELECT pg_neki.run_as(relowner, $2, '{}') FROM pg_class WHERE oid = $1::regclass";

    private record Size(long rows, long bytes) {
        Size plus(Size other) {
            return new Size(rows + other.rows, bytes + other.bytes);
        }
    }

    /** Returns the plan up to the next slice's end, which for the last slice is the plan itself. */
    MovePlan next() {
        NavigableMap<Long, Size> sizes = new TreeMap<>();
        Optional<Long> limit = Optional.empty();
        for (Transfer transfer : plan.transfers()) {
            if (transfer.inPlace()) {
                addFirstPositions(transfer, sizes);
                limit = firstBeyondOnePause(sizes);
                limit.ifPresent(position -> sizes.tailMap(position, false).clear());
            }
        }
        if (limit.isEmpty()) {
            return plan;
        }
        if (limit.get().equals(sizes.firstKey()) || !plan.transfers().stream().allMatch(this::movesLikeTheFirst)) {
            throw new PostgresException(SqlState.PROGRAM_LIMIT_EXCEEDED, "too many rows must move during one pause");
        }
        return upTo(limit.get());
    }

    private void addFirstPositions(Transfer transfer, Map<Long, Size> sizes) {
        // Each position, its rows and their bytes, for one row more than a slice may have.
        String query = """
            SELECT coalesce(string_agg(concat_ws(' ', place, rows, bytes), ','), '') FROM (
                SELECT place, count(*) AS rows, sum(bytes) AS bytes FROM (
                    SELECT %1$s AS place, pg_column_size(moving.*) AS bytes FROM %2$s moving WHERE %1$s >= %3$d ORDER BY 1 LIMIT %4$d) first
                GROUP BY place) positions""".formatted(
                        Transfer.POSITION,
                        transfer.shadow(),
                        change(transfer).firstMoving().orElseThrow(),
                        MAX_ROWS + 1);
        String positions = admin.column(transfer.targets().getFirst(), AS_OWNER, transfer.shadow(), query)
                .getFirst();
        for (String position : Splitter.on(',').omitEmptyStrings().split(positions)) {
            List<Long> numbers =
                    Splitter.on(' ').splitToStream(position).map(Long::valueOf).toList();
            sizes.merge(numbers.getFirst(), new Size(numbers.get(1), numbers.getLast()), Size::plus);
        }
    }

    private static Optional<Long> firstBeyondOnePause(NavigableMap<Long, Size> sizes) {
        Size total = new Size(0, 0);
        for (Map.Entry<Long, Size> position : sizes.entrySet()) {
            total = total.plus(position.getValue());
            if (total.rows() > MAX_ROWS || total.bytes() > MAX_BYTES) {
                return Optional.of(position.getKey());
            }
        }
        return Optional.empty();
    }

    /** A table that is rewritten switches all at once, and one with other ranges has no slice at the same positions. */
    private boolean movesLikeTheFirst(Transfer transfer) {
        if (!transfer.inPlace()) {
            return false;
        }
        RangeChange own = change(transfer);
        RangeChange first = change(plan.transfers().getFirst());
        return own.isHashed() == first.isHashed()
                && own.from().map().equals(first.from().map())
                && own.to().map().equals(first.to().map());
    }

    /** A shard that is left without ranges stays idle until the last slice. */
    private MovePlan upTo(long limit) {
        Transfer table = plan.transfers().getFirst();
        long start = change(table).firstMoving().orElseThrow();
        long end = Math.min(limit, change(table).endOfRangeAt(start).orElse(limit));
        Topology before = plan.schema().topology();
        Topology after = before.withPositionsOn(
                        Names.declared(plan.schema().catalog().root(table.base()), plan.schema()),
                        start,
                        end,
                        table.targets().getFirst())
                .withIdleShards(before.shards());
        MovePlan slice = MovePlan.of(plan.schema(), after);
        // Two groups may have the same ranges, and the slice is of only one.
        if (!plan.transfers().stream()
                .allMatch(transfer -> RangeChange.of(transfer, slice.after())
                        .flatMap(RangeChange::firstMoving)
                        .filter(next -> next >= end)
                        .isPresent())) {
            throw new PostgresException(SqlState.PROGRAM_LIMIT_EXCEEDED, "the ranges of several groups must move");
        }
        return new MovePlan(plan.schema(), slice.after(), plan.transfers());
    }

    private RangeChange change(Transfer transfer) {
        return RangeChange.of(transfer, plan.schema()).orElseThrow();
    }
}
