package dev.neki.server.engine.write;

import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.WatchedRows;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.RowMovedException;
import dev.neki.server.engine.context.RunWatch;
import dev.neki.server.engine.query.RouteCalls;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds out that a statement may have missed a row, because another transaction moved it to another shard meanwhile.
 *
 * <p>Each shard counts the transactions that have moved rows of a table away. If a count has grown when the statement
 * ends, the statement looks for a row that passes its conditions and that another transaction has written since it began.
 */
public final class MoveWatch implements RunWatch {
    private static final String COUNT =
            "SELECT __neki.moves($1), pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())";

    private final ExecutionContext context;
    private final List<WatchedShard> watched = new ArrayList<>();
    private List<ShardResult> before = List.of();

    private record WatchedShard(WatchedRows rows, ShardId shard) {}

    private MoveWatch(Plan plan, ExecutionContext context) {
        this.context = context;
        for (WatchedRows rows : plan.effects().watched()) {
            List<ShardId> shards = rows.shards().select(context.arguments());
            // A row that leaves the only shard has a key that the statement does not ask for.
            if (shards.size() > 1) {
                shards.forEach(shard -> watched.add(new WatchedShard(rows, shard)));
            }
        }
    }

    /** Returns a watch if the plan could miss a row. Under REPEATABLE READ it cannot: Postgres then fails the statement itself. */
    public static Optional<MoveWatch> of(Plan plan, ExecutionContext context) {
        return plan.effects().watched().isEmpty() || context.shards().hasTransactionSnapshot()
                ? Optional.empty()
                : Optional.of(new MoveWatch(plan, context)).filter(watch -> !watch.watched.isEmpty());
    }

    /** Returns the call that records that this transaction moves rows of the table away from the shard. */
    static ShardCall recordMove(int table, ShardId shard, ExecutionContext context) {
        return ShardCall.write(
                        shard, "SELECT __neki.note_move($1, $2)", Bindings.withPermit(Integer.toUnsignedString(table)))
                .with(ShardCall.Trait.SECRET);
    }

    @Override
    public void begin() {
        context.shards()
                .connect(watched.stream().map(WatchedShard::shard).distinct().toList());
        before = counts();
    }

    @Override
    public void check() {
        List<ShardResult> after = counts();
        IntStream.range(0, watched.size())
                .filter(index ->
                        !before.get(index).value().equals(after.get(index).value()))
                .mapToObj(index -> watched.get(index).rows())
                .distinct()
                .forEach(this::requireNoneMissed);
    }

    private List<ShardResult> counts() {
        return context.shards()
                .runAll(watched.stream()
                        .map(each -> ShardCall.read(
                                        each.shard(),
                                        COUNT,
                                        Bindings.ofText(Integer.toUnsignedString(
                                                each.rows().table())))
                                .with(ShardCall.Trait.DRAINED))
                        .toList());
    }

    private void requireNoneMissed(WatchedRows rows) {
        Route versions = rows.versions();
        if (versions == null
                || context.shards().openTogether(newerRows(rows, versions)).stream()
                        .map(ShardRows::collect)
                        .toList()
                        .stream()
                        .anyMatch(found -> !found.batches().isEmpty())) {
            throw new RowMovedException(
                    "a row of \"" + rows.name() + "\" was moved to another shard due to concurrent update");
        }
    }

    private List<ShardCall> newerRows(WatchedRows rows, Route versions) {
        Bindings bindings = new Bindings(RouteCalls.parameters(versions, context), List.of());
        return IntStream.range(0, watched.size())
                .filter(index -> watched.get(index).rows().equals(rows))
                .mapToObj(index -> {
                    String oldest = Objects.requireNonNull(
                            before.get(index).text().getFirst().getLast());
                    String sql =
                            "SELECT FROM (%s OFFSET 0) AS versions (writer) WHERE __neki.committed_since(writer, '%d') LIMIT 1"
                                    .formatted(versions.sql(), Long.parseLong(oldest));
                    return RouteCalls.call(
                                    new Route(sql, versions.parameters(), versions.shards()),
                                    watched.get(index).shard(),
                                    bindings,
                                    context)
                            .with(ShardCall.Trait.ONCE);
                })
                .toList();
    }
}
