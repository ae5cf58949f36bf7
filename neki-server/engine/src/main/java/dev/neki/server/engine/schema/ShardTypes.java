package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Pairs the user's types on different shards by name. A shard's list is read once for each schema. */
public final class ShardTypes implements TypeOids {
    private static final String TYPES = "SELECT t.oid, n.nspname, t.typname FROM pg_catalog.pg_type t"
            + " JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) t.typnamespace"
            + " WHERE t.oid OPERATOR(pg_catalog.>=) " + FIRST_USER_OID;

    private static final Cache<Schema, Map<ShardId, Names>> READ =
            Caffeine.newBuilder().weakKeys().build();

    private final Schema schema;
    private final Function<ShardId, SqlRunner> connections;

    private record Names(Map<Integer, List<String>> byOid, Map<List<String>, Integer> byName) {}

    public ShardTypes(Schema schema, Function<ShardId, SqlRunner> connections) {
        this.schema = schema;
        this.connections = connections;
    }

    @Override
    public int toShard(ShardId shard, int oid) {
        return translate(oid, schema.topology().authoritativeShard(), shard);
    }

    @Override
    public int fromShard(ShardId shard, int oid) {
        return translate(oid, shard, schema.topology().authoritativeShard());
    }

    /** An OID that names no type becomes 0, so that it is never taken for another shard's type of that number. */
    private int translate(int oid, ShardId from, ShardId to) {
        if (from.equals(to) || !TypeOids.isUserDefined(oid)) {
            return oid;
        }
        return names(to).byName().getOrDefault(names(from).byOid().get(oid), 0);
    }

    private Names names(ShardId shard) {
        Map<ShardId, Names> known = READ.get(schema, absent -> new ConcurrentHashMap<>());
        Names names = known.get(shard);
        if (names == null) {
            names = new Names(new HashMap<>(), new HashMap<>());
            for (List<@Nullable String> row : connections.apply(shard).rows(TYPES)) {
                int oid = Integer.parseUnsignedInt(requireNonNull(row.get(0)));
                List<String> name = List.of(requireNonNull(row.get(1)), requireNonNull(row.get(2)));
                names.byOid().put(oid, name);
                names.byName().put(name, oid);
            }
            known.put(shard, names);
        }
        return names;
    }
}
