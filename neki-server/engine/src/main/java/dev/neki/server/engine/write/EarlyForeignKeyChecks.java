package dev.neki.server.engine.write;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Handles foreign keys and deferrable unique keys that fail only because a write is split into several shard statements. A shard checks a key
 * after each of those, whereas Postgres would wait for the end of the client's statement.
 */
final class EarlyForeignKeyChecks {
    private static final Set<String> VIOLATIONS =
            Set.of(SqlState.FOREIGN_KEY_VIOLATION, SqlState.UNIQUE_VIOLATION, SqlState.EXCLUSION_VIOLATION);

    private EarlyForeignKeyChecks() {}

    /**
     * Runs one part of a write. If it violates one of these keys, which a later part might have satisfied, the
     * violation becomes a refusal.
     */
    static <T> T refusingViolations(Set<String> keys, Supplier<T> part) {
        try {
            return part.get();
        } catch (PostgresException failure) {
            String key = failure.diagnostic().field(Diagnostic.Field.CONSTRAINT);
            throw VIOLATIONS.contains(failure.sqlState()) && key != null && keys.contains(key)
                    ? PostgresException.unsupported(
                            "constraint \"" + key
                                    + "\" does not hold between the steps in which the shards run this statement",
                            "Insert referenced rows first and delete them last, or declare it DEFERRABLE INITIALLY DEFERRED.")
                    : failure;
        }
    }
}
