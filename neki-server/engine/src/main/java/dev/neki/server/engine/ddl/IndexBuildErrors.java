package dev.neki.server.engine.ddl;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;

/**
 * Where Postgres stores a table's rows and then builds its indexes, the router inserts them under indexes that are there already. A
 * duplicate is then reported in other words.
 */
final class IndexBuildErrors {
    private IndexBuildErrors() {}

    /** Whether a failure is that of a row which a unique index of this table has turned away. */
    static boolean isDuplicateIn(Relation table, PostgresException failure) {
        return failure.sqlState().equals(SqlState.UNIQUE_VIOLATION)
                && table.schema().equals(failure.diagnostic().field(Diagnostic.Field.SCHEMA))
                && table.name().equals(failure.diagnostic().field(Diagnostic.Field.TABLE));
    }

    /** Runs work that inserts a table's rows, and reports a duplicate as the build of its index would. */
    static void asInBuild(Relation table, Runnable inserts) {
        try {
            inserts.run();
        } catch (PostgresException failure) {
            if (!isDuplicateIn(table, failure)) {
                throw failure;
            }
            Diagnostic error = failure.diagnostic();
            String key = error.detail();
            throw error.withMessage(
                            "could not create unique index \"" + error.field(Diagnostic.Field.CONSTRAINT) + "\"")
                    .withDetail(
                            key == null
                                    ? "Duplicate keys exist."
                                    : key.replaceFirst("already exists\\.$", "is duplicated."))
                    .toException();
        }
    }
}
