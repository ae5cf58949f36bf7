package dev.neki.server.engine.plancache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The prepared statements that sessions share. One that was made for an older schema is replaced when next used. */
public final class PlanCache {
    /** Trees and plans take some tens of times their text, so this is a budget of some tens of megabytes. */
    private static final long MAX_CHARACTERS = 2_000_000;

    private static final int OVERHEAD = 200;

    private final Cache<Key, Prepared> cache = newCache();
    private final Cache<Key, Templates.Entry> templates = newCache();

    record Key(String database, long planningKey, String sql, List<Integer> declaredTypes) {}

    @Nullable
    Prepared get(Key key) {
        return cache.getIfPresent(key);
    }

    Templates.@Nullable Entry template(Key key) {
        return templates.getIfPresent(key);
    }

    void put(Key key, Templates.Entry entry) {
        templates.put(key, entry);
    }

    private static <V> Cache<Key, V> newCache() {
        return Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(MAX_CHARACTERS)
                .weigher((Key key, V value) -> OVERHEAD + key.sql().length())
                .build();
    }

    void put(Key key, Prepared prepared) {
        if (key.sql().length() < MAX_CHARACTERS / 20) {
            cache.put(key, prepared);
        }
    }
}
