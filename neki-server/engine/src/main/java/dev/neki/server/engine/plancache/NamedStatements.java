package dev.neki.server.engine.plancache;

import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.virtualcatalog.OwnSession;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The statements that a client has prepared, by Parse or by PREPARE. */
public final class NamedStatements {
    static final int MAX_STATEMENTS = 100_000;

    /** Trees and plans take some tens of times their text. */
    private static final long MAX_CHARACTERS = Runtime.getRuntime().maxMemory() / 64;

    private final Map<String, Entry> byName = new HashMap<>();
    private @Nullable NamedStatement unnamed;
    private long characters;

    private record Entry(NamedStatement statement, @Nullable String prepareSql, Instant time) {
        String sql() {
            return prepareSql == null ? statement.last().text().sql() : prepareSql;
        }
    }

    /** Returns a statement, or throws. */
    public NamedStatement get(String name) {
        if (name.isEmpty() && unnamed != null) {
            return unnamed;
        }
        Entry entry = byName.get(name);
        if (entry == null) {
            throw new PostgresException(
                    SqlState.INVALID_SQL_STATEMENT_NAME,
                    name.isEmpty()
                            ? "unnamed prepared statement does not exist"
                            : "prepared statement \"" + name + "\" does not exist");
        }
        return entry.statement();
    }

    /** Adds a statement, with the PREPARE that has made it, if one has. */
    public void add(String name, NamedStatement statement, @Nullable String prepareSql) {
        if (name.isEmpty()) {
            unnamed = statement;
            return;
        }
        if (byName.containsKey(name)) {
            throw new PostgresException(
                    SqlState.DUPLICATE_PREPARED_STATEMENT, "prepared statement \"" + name + "\" already exists");
        }
        Entry entry = new Entry(statement, prepareSql, Instant.now().truncatedTo(ChronoUnit.MICROS));
        long total = characters + name.length() + entry.sql().length();
        if (byName.size() >= MAX_STATEMENTS || total > MAX_CHARACTERS) {
            throw Diagnostic.error(
                            SqlState.PROGRAM_LIMIT_EXCEEDED,
                            "a client may have at most %d prepared statements, of %d characters in all"
                                    .formatted(MAX_STATEMENTS, MAX_CHARACTERS))
                    .withHint("Close or DEALLOCATE those that are no longer needed.")
                    .toException();
        }
        characters = total;
        byName.put(name, entry);
    }

    public void remove(String name) {
        if (name.isEmpty()) {
            unnamed = null;
            return;
        }
        Entry removed = byName.remove(name);
        characters -= removed == null ? 0 : name.length() + removed.sql().length();
    }

    public void removeNamed() {
        byName.clear();
        characters = 0;
    }

    /** Returns the rows of {@code pg_prepared_statements}. */
    public List<OwnSession.PreparedLine> lines() {
        List<OwnSession.PreparedLine> lines = new ArrayList<>();
        byName.forEach((name, entry) -> {
            Prepared prepared = entry.statement().last();
            List<ColumnDescription> columns = prepared.columns();
            lines.add(new OwnSession.PreparedLine(
                    name,
                    entry.sql(),
                    entry.time().toString(),
                    prepared.parameterTypes().stream()
                            .map(Integer::toUnsignedString)
                            .toList(),
                    columns == null
                            ? null
                            : columns.stream()
                                    .map(column -> Integer.toUnsignedString(column.typeOid()))
                                    .toList(),
                    entry.prepareSql() != null));
        });
        return lines;
    }
}
