package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.coordinator.transaction.Sidecars;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.ShardId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a transaction's commit start a new epoch on every shard. The sidecars hear of it before it takes any lock. */
public final class SchemaChange implements TransactionHook {
    private static final String ADVANCE = "SELECT __neki.advance_epoch($1, $2), __neki.moves()";

    private final DatabaseSchema database;
    private final Schema before;
    private final List<ShardId> members;
    private final Shards shards;
    private final Sidecars.Leases announcement;
    private long epoch;

    /** Takes the schema that the change starts from, and the shards that are to get the epoch. */
    public SchemaChange(
            DatabaseSchema database, Schema before, List<ShardId> members, Sidecars sidecars, Shards shards) {
        this.database = database;
        this.before = before;
        this.members = members;
        this.shards = shards;
        this.announcement = sidecars.lease(members, sidecar -> sidecar.announceEpochChange(database.name()));
    }

    @Override
    public void beforeCommit() {
        ShardId first = before.topology().authoritativeShard();
        List<@Nullable String> started = shards.run(advance(first, null)).text().getFirst();
        String next = requireNonNull(started.getFirst());
        if (!Long.toString(before.moves()).equals(started.getLast())
                && !database.committedShards().equals(before.topology().shards())) {
            database.heardOf(before.epoch() + 1);
            throw Diagnostic.error(
                            SqlState.SERIALIZATION_FAILURE,
                            "shards have joined or left during this change of the schema")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        }
        List<ShardCall> others = members.stream()
                .filter(shard -> !shard.equals(first))
                .map(shard -> advance(shard, next))
                .toList();
        shards.runAll(others);
        epoch = Long.parseLong(next);
    }

    @Override
    public void afterEnd(boolean committed) {
        if (committed) {
            database.heardOf(epoch);
        }
        announcement.release();
    }

    private ShardCall advance(ShardId shard, @Nullable String given) {
        return ShardCall.write(shard, ADVANCE, Bindings.ofText(database.secret(), given))
                .with(Trait.SECRET)
                .with(Trait.ANY_EPOCH)
                .with(Trait.ONCE);
    }
}
