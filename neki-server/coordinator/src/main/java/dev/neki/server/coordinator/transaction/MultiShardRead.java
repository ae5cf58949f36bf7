package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.snapshot.PortalOpening;
import dev.neki.server.coordinator.snapshot.Snapshots;
import dev.neki.server.coordinator.snapshot.StreamedPart;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Opens a statement's reads on several shards in one snapshot, in as few round trips as the transaction allows. */
final class MultiShardRead {
    private final Transaction transaction;
    private final Snapshots snapshots;
    private final StatementShards statement;
    private final StatementScope scope;

    MultiShardRead(Transaction transaction, StatementShards statement, StatementScope scope) {
        this.transaction = transaction;
        this.snapshots = transaction.snapshots();
        this.statement = statement;
        this.scope = scope;
    }

    List<ShardRows> open(List<ShardCall> reads) {
        boolean onePerShard = reads.stream().map(ShardCall::shard).distinct().count() == reads.size();
        if (!onePerShard) {
            statement.snapshot().takeOnePerShard();
        } else if (isWholeOfTransaction(reads)) {
            List<ShardRows> whole = readAtOnce(reads);
            if (whole != null) {
                return whole;
            }
        }
        List<ShardStream> streams = new ArrayList<>();
        SortedMap<ShardId, List<PortalOpening>> binds = new TreeMap<>();
        Set<ShardId> underHolder = new TreeSet<>();
        if (!scope.alone()) {
            reads.forEach(call -> snapshots.beforeQuery(call.shard()));
        }
        if (scope.usesData()) {
            reads.forEach(call -> snapshots.beforeAccess(call.shard()));
        }
        for (ShardCall call : reads) {
            HelperCall helper = statement.helper(call);
            String portal = helper == null ? transaction.nextPortal() : helper.cursor();
            ShardStream stream = statement.register(call, transaction.participant(call.shard()), portal, helper);
            streams.add(stream);
            if (helper != null && statement.readsUnderHolder(call)) {
                statement.hideParameters(call.shard());
                statement.open(stream, helper, scope.epoch());
                underHolder.add(call.shard());
            } else if (helper == null && onePerShard && bindsLate()) {
                snapshots.beforeQuery(call.shard());
                transaction.join(call.shard());
                stream.bindWithFirstFetch(statement.commands().bind(call, portal), scope.epoch());
            } else {
                binds.computeIfAbsent(call.shard(), shard -> new ArrayList<>())
                        .add(statement.commands().opening(call, portal, helper));
            }
        }
        if (scope.role() != null) {
            snapshots.connect(binds.keySet());
            binds.keySet().forEach(statement::hideParameters);
        }
        snapshots.portals().checkEpoch(underHolder, scope.epoch());
        if (!binds.isEmpty()) {
            snapshots.portals().bind(binds, scope.epoch());
        }
        streams.forEach(ShardStream::markWriter);
        return new ArrayList<>(streams);
    }

    /**
     * Starts a drained read of one shard in the round trip in which its transaction takes the snapshots of all. It returns null
     * if the read is still to be started.
     */
    @Nullable
    ShardRows startWithSnapshots(ShardCall call) {
        if (!isPlain() || !isRepeatable(call) || !snapshots.mayHoldWithRead()) {
            return null;
        }
        Participant participant = transaction.join(call.shard());
        ShardStream stream = statement.register(call, participant, "", null);
        stream.withholdFailure();
        if (!snapshots.holdAllWith(
                new StreamedPart(participant, stream, statement.commands().of(stream), scope.epoch()))) {
            return null;
        }
        stream.accept();
        return stream;
    }

    /** Whether a portal shows the same rows whenever it is bound, so that its Bind needs no round trip of its own. */
    private boolean bindsLate() {
        return isPlainAndAlone()
                && snapshots.isHeld()
                && !transaction.session().tables().mayBeLocked();
    }

    /** Whether one request to each shard can be all of that shard's transaction. */
    private boolean isWholeOfTransaction(List<ShardCall> reads) {
        return isPlainAndAlone()
                && transaction.isPristine()
                && reads.stream().allMatch(MultiShardRead::isRepeatable)
                && snapshots.mayReadAtOnce(reads.stream().map(ShardCall::shard).toList());
    }

    /** Returns null if a shard was busy or slow. */
    private @Nullable List<ShardRows> readAtOnce(List<ShardCall> reads) {
        List<StreamedPart> parts = new ArrayList<>();
        for (ShardCall call : reads) {
            Participant participant = transaction.participant(call.shard());
            participant.reconnectIfUnusable();
            transaction.participants().enlist(participant);
            ShardStream stream = statement.register(call, participant, "", null);
            parts.add(new StreamedPart(participant, stream, statement.commands().of(stream), scope.epoch()));
        }
        if (!snapshots.readAtOnce(parts)) {
            return null;
        }
        parts.forEach(part -> part.stream().accept());
        return parts.stream().<ShardRows>map(StreamedPart::stream).toList();
    }

    private static boolean isRepeatable(ShardCall call) {
        return call.is(Trait.DRAINED)
                && !call.is(Trait.WRITES)
                && !call.is(Trait.SECRET)
                && !call.bindings().hasPermits();
    }

    private boolean isPlainAndAlone() {
        return scope.alone() && isPlain();
    }

    private boolean isPlain() {
        return scope.onlyReads()
                && !scope.changesSession()
                && scope.role() == null
                && statement.snapshot().held() == null;
    }
}
