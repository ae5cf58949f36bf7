package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.context.ObjectCatalog;
import dev.neki.server.engine.context.ObjectOids;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Pairs the user's objects on different shards by name. A shard's list is kept with the schema. For one statement at a time. */
public final class ShardObjects implements ObjectOids {
    private static final Cache<Schema, Map<Listing, Names>> READ =
            Caffeine.newBuilder().weakKeys().build();

    private final Schema schema;
    private final Function<ShardId, SqlRunner> connections;
    private final Set<Listing> fresh = new HashSet<>();

    private record Listing(ShardId shard, ObjectCatalog catalog) {}

    private record Names(Map<Integer, String> byOid, Map<String, Integer> byName) {}

    public ShardObjects(Schema schema, Function<ShardId, SqlRunner> connections) {
        this.schema = schema;
        this.connections = connections;
    }

    @Override
    public int toShard(ShardId shard, ObjectCatalog catalog, int oid) {
        return translate(
                oid, new Listing(schema.topology().authoritativeShard(), catalog), new Listing(shard, catalog));
    }

    @Override
    public int fromShard(ShardId shard, ObjectCatalog catalog, int oid) {
        return translate(
                oid, new Listing(shard, catalog), new Listing(schema.topology().authoritativeShard(), catalog));
    }

    private int translate(int oid, Listing from, Listing to) {
        if (from.equals(to) || !TypeOids.isUserDefined(oid)) {
            return oid;
        }
        int found = lookUp(oid, from, to);
        // The lists may be older than the object, as for a role that was made through another database.
        if (found == 0 && !fresh.containsAll(List.of(from, to))) {
            read(from);
            read(to);
            return lookUp(oid, from, to);
        }
        return found;
    }

    private int lookUp(int oid, Listing from, Listing to) {
        return names(to).byName().getOrDefault(names(from).byOid().get(oid), 0);
    }

    private Names names(Listing listing) {
        Names names = known().get(listing);
        return names == null ? read(listing) : names;
    }

    private Names read(Listing listing) {
        Names names = new Names(new HashMap<>(), new HashMap<>());
        String sql = """
                SELECT listed.oid, identity
                FROM pg_catalog.%s listed, pg_catalog.pg_identify_object('pg_catalog.%s'::pg_catalog.regclass, listed.oid, 0)
                WHERE listed.oid OPERATOR(pg_catalog.>=) %d AND identity IS NOT NULL""".formatted(
                        listing.catalog().readableTable(), listing.catalog().table(), TypeOids.FIRST_USER_OID);
        for (List<@Nullable String> row : connections.apply(listing.shard()).rows(sql)) {
            int oid = Integer.parseUnsignedInt(requireNonNull(row.get(0)));
            names.byOid().put(oid, requireNonNull(row.get(1)));
            names.byName().put(requireNonNull(row.get(1)), oid);
        }
        known().put(listing, names);
        fresh.add(listing);
        return names;
    }

    private Map<Listing, Names> known() {
        return READ.get(schema, absent -> new ConcurrentHashMap<>());
    }
}
