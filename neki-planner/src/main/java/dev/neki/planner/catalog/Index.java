package dev.neki.planner.catalog;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An index, with the constraint that it backs, if any.
 *
 * @param keys the key, without INCLUDE columns
 * @param predicateSql the condition of a partial index
 * @param building whether it is not valid yet, but writes must already keep its global index
 * @param constraint the name of the primary key, unique or exclusion constraint
 */
public record Index(
        int oid,
        String name,
        String method,
        List<Key> keys,
        @Nullable String predicateSql,
        boolean unique,
        boolean primary,
        boolean exclusion,
        boolean nullsNotDistinct,
        boolean valid,
        boolean building,
        @Nullable String constraint,
        boolean deferrable,
        boolean initiallyDeferred) {
    public Index {
        keys = List.copyOf(keys);
    }

    /**
     * One part of a key: a column by name, or else an expression.
     *
     * @param equality the operator under which two values conflict, in a unique or exclusion index; 0 if not known
     * @param operatorClass that of a unique or exclusion index, as SQL, if known
     */
    public record Key(
            @Nullable String column,
            @Nullable String expressionSql,
            int type,
            int collation,
            int equality,
            @Nullable String operatorClass) {}

    /** Returns the names of the key's plain columns. */
    public List<String> columns() {
        return keys.stream().flatMap(key -> Stream.ofNullable(key.column())).toList();
    }

    /** Whether the key has only plain columns, and covers every row. */
    public boolean isPlain() {
        return predicateSql == null && keys.stream().allMatch(key -> key.column() != null);
    }
}
