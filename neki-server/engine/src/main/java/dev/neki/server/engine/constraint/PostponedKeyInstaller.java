package dev.neki.server.engine.constraint;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gives a foreign key that the shards check themselves the helpers with which the router can do so for one statement. They are
 * installed when a statement first needs them, because they cost each later write of its tables a function call.
 */
record PostponedKeyInstaller(KeyCalls calls, Keys keys) {
    private static final Set<String> MUST_WAIT = Set.of("55P03", "40P01");

    void install(Collection<CrossShardKey> wanted) {
        for (CrossShardKey key : wanted) {
            if (!keys.postponable().contains(key.id())) {
                install(key);
            }
        }
        // A backend that holds its locks on the tables would not read their triggers again. Parsing a query makes it.
        calls.shards()
                .runAll(calls.shards().written().stream()
                        .map(shard -> ShardCall.read(shard, "SELECT FROM pg_catalog.pg_am LIMIT 0", Bindings.NONE)
                                .with(ShardCall.Trait.ONCE)
                                .with(ShardCall.Trait.ANY_EPOCH)
                                .with(ShardCall.Trait.DRAINED))
                        .toList());
    }

    /** Gives the helpers that are installed to their tables' new owners, since the former ones may be dropped. */
    void followOwners(Keys before) {
        StringBuilder script = new StringBuilder();
        for (String id : keys.localIds()) {
            CrossShardKey key = keys.local(id).orElseThrow();
            if (before.local(id)
                    .filter(former -> !owners(former).equals(owners(key)))
                    .isPresent()) {
                script.append(new ForeignKeyScript(key, keys.placements().catalog()).writePostponing())
                        .append(" WHERE to_regproc('pg_neki.%s_postpone_referrer') IS NOT NULL;\n".formatted(id));
            }
        }
        if (!script.isEmpty()) {
            calls.install(calls.allShards(), script.toString());
        }
    }

    private static List<String> owners(CrossShardKey key) {
        return List.of(key.referrer().table().owner(), key.referenced().table().owner());
    }

    /** It prefers a transaction of its own, which holds nobody up. That cannot see the client's DDL, or wait for its locks. */
    private void install(CrossShardKey key) {
        Schema schema = calls.context().schema();
        String call = new ForeignKeyScript(key, schema.catalog()).writePostponing();
        List<ShardId> left = Stream.of(key.referrer(), key.referenced())
                .flatMap(side -> side.placement().shards().stream())
                .distinct()
                .filter(shard -> schema.uncommitted() || !installAlone(shard, call, schema))
                .toList();
        if (left.isEmpty()) {
            keys.postponable().add(key.id());
        } else {
            calls.shards().connect(left);
            calls.install(left, call);
        }
    }

    private boolean installAlone(ShardId shard, String call, Schema schema) {
        String sql =
                "SELECT pg_catalog.set_config('lock_timeout', '2s', true), pg_neki.run_script($1) WHERE __neki.epoch() = $2";
        try {
            return calls.context()
                            .internalSql()
                            .query(shard, schema.database(), sql, Bindings.ofText(call, Long.toString(schema.epoch())))
                            .count()
                    > 0;
        } catch (PostgresException failure) {
            if (MUST_WAIT.contains(failure.sqlState())) {
                return false;
            }
            throw failure;
        }
    }
}
