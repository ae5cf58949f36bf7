package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A query or an expression that is part of a definition. Its names were resolved when it was defined.
 *
 * @param needs the objects that it uses
 * @param type that of an expression, where it is known
 * @param writer writes it with the names that those objects have at the time, qualified by their schemas
 */
record StoredSql(Set<DraftObject> needs, SqlType type, Supplier<String> writer) {
    static StoredSql text(String sql) {
        return new StoredSql(Set.of(), SqlType.UNINFERRED, () -> sql);
    }

    static @Nullable String sqlOf(@Nullable StoredSql stored) {
        return stored == null ? null : stored.sql();
    }

    String sql() {
        return writer.get();
    }
}
