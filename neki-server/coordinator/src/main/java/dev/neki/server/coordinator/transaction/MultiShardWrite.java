package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.snapshot.PortalOpening;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * One write that several shards run, each on its own rows, in one snapshot.
 *
 * <p>It is bound outside the gates, because a Bind may wait for a table lock, and started inside them. We leave the
 * gates as soon as every shard has signaled that it has its snapshot, so a write that then waits for a row lock delays
 * no commit.
 */
final class MultiShardWrite {

    private final Transaction transaction;
    private final StatementShards statement;
    private final List<ShardCall> calls;

    private final boolean gated;

    private final SortedMap<ShardId, List<PortalOpening>> binds = new TreeMap<>();
    private final Map<ShardId, HelperCall> helpers = new HashMap<>();

    MultiShardWrite(Transaction transaction, StatementShards statement, List<ShardCall> writes) {

        this.transaction = transaction;
        this.statement = statement;

        this.gated = !statement.hasTransactionSnapshot();

        this.calls = writes.stream().map(call -> call.with(Trait.DRAINED)).toList();
        if (gated && !calls.stream().allMatch(call -> call.is(Trait.SIGNALS_START))) {
            throw new IllegalArgumentException("a write that gives no start signal would hold the gates until it ends");
        }
    }

    /** Opens the portals, and so takes the table locks and checks the epoch. */
    void bind() {
        for (ShardCall call : calls) {
            transaction.snapshots().beforeQuery(call.shard());
            transaction.snapshots().beforeAccess(call.shard());
            HelperCall helper = statement.helper(call);
            if (helper != null) {
                helpers.put(call.shard(), helper);
            }
            binds.put(
                    call.shard(),
                    List.of(statement
                            .commands()
                            .opening(call, helper == null ? transaction.nextPortal() : helper.cursor(), helper)));
        }
        transaction.snapshots().connect(binds.keySet());
        helpers.keySet().forEach(statement::hideParameters);
        try {
            transaction.snapshots().portals().bindOutsideGates(binds, statement.epoch());
        } catch (StaleSchemaException stale) {
            helpers.forEach((shard, helper) -> transaction.participant(shard).closeLater(helper.cursor()));
            throw stale;
        }
    }

    /** Returns when every shard has done its writes. */
    List<ShardRows> run() {
        List<ShardStream> streams = new ArrayList<>();
        for (ShardCall call : calls) {
            String portal =
                    binds.getOrDefault(call.shard(), List.of()).getFirst().portal();
            streams.add(statement.adopt(call, portal, helpers.get(call.shard())));
        }
        if (gated) {
            transaction.snapshots().portals().startTogether(streams);
        } else {
            streams.forEach(ShardStream::prefetch);
        }
        // RETURNING gives its first row only after the last write.
        transaction.monitor().await(() -> streams.stream().allMatch(ShardStream::isReady));
        return List.copyOf(streams);
    }
}
