package dev.neki.server.coordinator.transaction;

import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.coordinator.helper.HelperCall;
import dev.neki.server.coordinator.permit.ShardKey;
import dev.neki.server.coordinator.snapshot.PortalOpening;
import dev.neki.server.coordinator.stream.ShardStream;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.ShardStatement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns a statement's calls into the commands of the sidecar's protocol.
 *
 * @param preparedScope the scope in which the shards keep the calls prepared
 */
record CallCommands(Transaction transaction, long preparedScope) {
    List<Command> of(ShardStream stream) {
        return stream.call().is(Trait.SCRIPT)
                ? List.of(new Command.Query(stream.call().sql()))
                : List.of(bind(stream.call(), stream.portal()), stream.execute().getFirst());
    }

    PortalOpening opening(ShardCall call, String portal, @Nullable HelperCall helper) {
        return helper == null ? PortalOpening.of(bind(call, portal)) : new PortalOpening(portal, helper.open());
    }

    /** Blocks if the call has a permit, and its shard's key must be read. */
    Command.Bind bind(ShardCall call, String portal) {
        String database = transaction.client().login().database();
        return bind(
                call,
                portal,
                call.bindings().hasPermits() ? transaction.session().keys().get(database, call.shard()) : null);
    }

    /** Takes the shard's key if the call has a permit, and otherwise null. */
    Command.Bind bind(ShardCall call, String portal, @Nullable ShardKey key) {
        List<Integer> types = call.bindings().types().stream()
                .map(type -> TypeOids.isUserDefined(type) ? transaction.client().typeOnShard(call.shard(), type) : type)
                .toList();
        // A client's code could have put a statement of its own under a kept one's name, and so get the parameters.
        long scope = call.is(Trait.ONCE) || call.is(Trait.SECRET) ? ShardStatement.ONCE : preparedScope;
        ShardStatement statement = new ShardStatement(call.sql(), types, scope);
        return key == null
                ? new Command.Bind(portal, statement, call.bindings().encode())
                : key.bind(portal, statement, call.bindings());
    }
}
