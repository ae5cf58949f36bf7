package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The call that a statement is sure to make on each shard after its {@link Trait#LAST_WRITE} there, and so sends with it. */
public final class FollowUpCalls {
    private final Map<ShardId, ShardRows> started = new HashMap<>();
    private @Nullable Function<ShardId, ShardCall> planned;

    /** Takes what makes the call, which is no script and changes nothing that a client can see. */
    public void plan(Function<ShardId, ShardCall> call) {
        planned = call;
    }

    /** Returns the rows of that call if it has been sent to a shard, and forgets them. */
    public @Nullable ShardRows take(ShardId shard) {
        return started.remove(shard);
    }

    /** Returns the call that is to go with another, if there is one. */
    @Nullable
    ShardCall after(ShardCall call) {
        if (call.is(Trait.WRITES) && started.containsKey(call.shard())) {
            throw new IllegalStateException("a write has followed the last one on " + call.shard());
        }
        return planned != null && call.is(Trait.LAST_WRITE) ? planned.apply(call.shard()) : null;
    }

    void add(ShardRows rows) {
        started.put(rows.shard(), rows);
    }
}
