package dev.neki.server.engine.write;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.Set;
import java.util.function.Supplier;

/** A shard checks a foreign key after each of its statements, where Postgres would wait for the end of the client's. */
final class EarlyChecks {
    private EarlyChecks() {}

    /** Runs a part of a write, and refuses the whole if the part breaks one of these keys, which the rest might mend. */
    static <T> T excusing(Set<String> keys, String hint, Supplier<T> part) {
        try {
            return part.get();
        } catch (PostgresException failure) {
            String key = failure.diagnostic().field(Diagnostic.Field.CONSTRAINT);
            throw failure.sqlState().equals(SqlState.FOREIGN_KEY_VIOLATION) && key != null && keys.contains(key)
                    ? PostgresException.unsupported(
                            "foreign key \"" + key
                                    + "\" does not hold between the steps in which the shards run this statement",
                            hint)
                    : failure;
        }
    }
}
