package dev.neki.server.engine.catalog;

import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs SQL on one Postgres connection, blocking until it has finished. */
@FunctionalInterface
public interface SqlRunner {
    /**
     * Sends text of one or more statements as a single simple query.
     *
     * @return the rows of all its statements in order, with their fields in text format
     */
    List<List<@Nullable String>> rows(String sql);

    /**
     * Runs statements in order in one transaction, and returns all their rows. A runner that can keep them prepared on
     * its connection does so.
     */
    default List<List<@Nullable String>> rows(List<RecurringStatement> statements) {
        return rows(statements.stream().map(RecurringStatement::inlined).collect(Collectors.joining(";\n")));
    }

    /** Returns the first field of each row, which must not be null. */
    default List<String> values(String sql) {
        return rows(sql).stream()
                .map(row -> Objects.requireNonNull(row.getFirst()))
                .toList();
    }
}
