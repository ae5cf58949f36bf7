package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgSchema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Binds a default such as {@code now()} once for all the columns that have it, as long as it uses only Postgres's own objects. */
final class SharedDefaults {
    /** The key is a list, because a new JVM is slow to link the {@code equals} and {@code hashCode} of records. */
    private final Map<List<Object>, StoredSql> known = new HashMap<>();

    StoredSql get(String sql, SqlType type, List<String> path, Supplier<StoredSql> bind) {
        List<Object> key = List.of(sql, type.oid(), type.modifier(), type.collation(), path);
        StoredSql shared = known.get(key);
        if (shared != null) {
            return shared;
        }
        StoredSql bound = bind.get();
        // Behind another schema, one of Postgres's types could be hidden by the next table.
        if (!bound.needs().isEmpty() || path.contains(PgSchema.CATALOG)) {
            return bound;
        }
        known.put(key, bound);
        return bound;
    }

    /** Call this when a function, an operator, a cast or a schema may have changed, since the same text may then mean another. */
    void clear() {
        known.clear();
    }
}
