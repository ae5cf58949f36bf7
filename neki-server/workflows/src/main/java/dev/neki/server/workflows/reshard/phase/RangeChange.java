package dev.neki.server.workflows.reshard.phase;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Placements;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.ShardIndex;
import java.math.BigInteger;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.LongPredicate;

/** How a transfer changes the owners of a table's key ranges, where its shard key stays the same. */
record RangeChange(Placement.Sharded from, Placement.Sharded to) {
    private static final BigInteger END = BigInteger.ONE.shiftLeft(Long.SIZE - 1);

    /** Returns what is left of a transfer's change in a schema's topology, unless more than ranges change. */
    static Optional<RangeChange> of(Transfer transfer, Schema schema) {
        Placement before = switch (transfer.content()) {
            case Transfer.Rows rows ->
                new Placements(schema.catalog(), schema.topology())
                        .of(transfer.base())
                        .placement();
            case Transfer.Entries entries ->
                requireNonNull(OnlineKeys.indexes(schema).get(entries.index().id()))
                        .entries();
            case Transfer.NewEntries entries -> null;
        };
        return before instanceof Placement.Sharded from
                        && transfer.placement() instanceof Placement.Sharded to
                        && from.index().equals(to.index())
                ? Optional.of(new RangeChange(from, to))
                : Optional.empty();
    }

    List<ShardId> losers() {
        return from.map().shardsLosingIn(to.map());
    }

    List<ShardId> gainers() {
        return to.map().shardsLosingIn(from.map());
    }

    /** Whether the keys' positions are hashes, which spread evenly. */
    boolean isHashed() {
        return from.index() instanceof ShardIndex.Hash || from.index() instanceof ShardIndex.Random;
    }

    /** Returns the lowest position that changes its owner. */
    Optional<Long> firstMoving() {
        return starts().stream().filter(this::moves).findFirst();
    }

    /** Returns the end of the new owner's range that has a position, unless that range is the last. */
    Optional<Long> endOfRangeAt(long position) {
        return Optional.ofNullable(new TreeSet<>(to.map().ranges().keySet()).higher(position));
    }

    /** Whether only one position moves, and no more keys have that than collide by chance. */
    boolean movesOneKey() {
        return !(from.index() instanceof ShardIndex.Modulo)
                && width(this::moves).equals(BigInteger.ONE);
    }

    /** Returns the part that moves of all the positions that its losers and gainers own. */
    double movingShare() {
        List<ShardId> changed = MovePlan.union(losers(), gainers());
        return width(this::moves).doubleValue()
                / width(start -> changed.contains(from.shardAt(start))).doubleValue();
    }

    private boolean moves(long position) {
        return !from.shardAt(position).equals(to.shardAt(position));
    }

    private BigInteger width(LongPredicate wanted) {
        BigInteger width = BigInteger.ZERO;
        BigInteger end = END;
        for (long start : starts().descendingSet()) {
            BigInteger first = BigInteger.valueOf(start);
            width = wanted.test(start) ? width.add(end.subtract(first)) : width;
            end = first;
        }
        return width;
    }

    /** Returns the starts of the ranges that have one owner before the change and one after it. */
    private NavigableSet<Long> starts() {
        NavigableSet<Long> starts = new TreeSet<>(from.map().ranges().keySet());
        starts.addAll(to.map().ranges().keySet());
        return starts;
    }
}
