package dev.neki.server.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.ddl.Broadcast;
import java.util.List;

/** Has every shard make a new key for the database. The commit starts an epoch, at which routers read the keys again. */
final class KeyRotation implements Action {
    @Override
    public void carryOut(JsonNode request, ExecutionContext context) {
        Operators.require(context, "rotate the keys");
        context.changeSchema();
        Broadcast shards = new Broadcast(context);
        shards.helper(List.of(shards.authoritative()), "rotate_key");
        shards.helper(shards.others(), "rotate_key");
    }
}
