package dev.neki.server.coordinator.permit;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.topology.ShardId;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The key that each shard has for each database. A shard makes its own, and a router reads it as a query's result, so it
 * is in no statement, parameter or log. Any thread may call it.
 */
public final class ShardKeys {
    private static final String READ = "SELECT encode(pg_neki.key(salt), 'hex') FROM __neki.key_salts";

    private final BiFunction<String, ShardId, String> reader;
    private final Map<String, Map<ShardId, ShardKey>> byDatabase = new ConcurrentHashMap<>();

    public ShardKeys(InternalSql sql) {
        this((database, shard) ->
                sql.queryLatest(shard, database, READ, Bindings.NONE).value());
    }

    /** Takes what reads the key of a database on a shard, as hex digits. */
    public ShardKeys(BiFunction<String, ShardId, String> reader) {
        this.reader = reader;
    }

    /** Returns a key, and blocks to read it if it is not at hand. */
    public ShardKey get(String database, ShardId shard) {
        // A key that is read while the database's are forgotten goes into the map that has been dropped.
        Map<ShardId, ShardKey> keys = byDatabase.computeIfAbsent(database, absent -> new ConcurrentHashMap<>());
        ShardKey key = keys.get(shard);
        if (key == null) {
            key = new ShardKey(HexFormat.of().parseHex(reader.apply(database, shard)));
            keys.put(shard, key);
        }
        return key;
    }

    /** Does the same without blocking. If the key must be read, the result completes on another thread. */
    public CompletableFuture<ShardKey> fetch(String database, ShardId shard) {
        ShardKey key = cached(database, shard);
        return key != null
                ? CompletableFuture.completedFuture(key)
                : CompletableFuture.supplyAsync(() -> get(database, shard), Thread::startVirtualThread);
    }

    /** Returns a key if it is at hand. It never blocks. */
    public @Nullable ShardKey cached(String database, ShardId shard) {
        return byDatabase.getOrDefault(database, Map.of()).get(shard);
    }

    /** Has a database's keys read again, since some may have changed. */
    public void forget(String database) {
        byDatabase.remove(database);
    }
}
