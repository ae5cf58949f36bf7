package dev.neki.server.coordinator.helper;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import dev.neki.sidecar.ShardStatement;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A portal that keeps a snapshot on one shard, with its command id. It has rows without end, and for each of them a helper
 * opens a cursor under the portal's snapshot.
 */
public final class SnapshotHolder {
    private static final String SQL = "WITH RECURSIVE %sturns (turn) AS (SELECT 1::pg_catalog.int8 UNION ALL"
            + " SELECT turn OPERATOR(pg_catalog.+) 1 FROM turns) SELECT failure.* FROM turns, __neki.call_in_snapshot(turn) AS failure";

    /** The statement of one that locks no table. */
    public static final ShardStatement PLAIN = new ShardStatement(SQL.formatted(""), List.of(), ShardStatement.FIXED);

    /** The columns that follow the SQLSTATE and the message. */
    private static final List<Field> FIELDS = List.of(
            Field.DETAIL,
            Field.HINT,
            Field.WHERE,
            Field.SCHEMA,
            Field.TABLE,
            Field.COLUMN,
            Field.DATA_TYPE,
            Field.CONSTRAINT);

    private SnapshotHolder() {}

    /** Returns the statement of one that first locks tables. Postgres checks no privilege for a query that nothing reads. */
    public static ShardStatement locking(List<String> tables, long preparedScope) {
        if (tables.isEmpty()) {
            return PLAIN;
        }
        String unread = IntStream.range(0, tables.size())
                .mapToObj(index -> "locked_" + index + " AS (SELECT FROM " + tables.get(index) + "), ")
                .collect(Collectors.joining());
        return new ShardStatement(SQL.formatted(unread), List.of(), preparedScope);
    }

    /** Returns the error that one of its rows reports, or null if the cursor is open or the row is another statement's. */
    static @Nullable Diagnostic failure(List<@Nullable String> row) {
        String code = row.size() == FIELDS.size() + 2 ? row.getFirst() : null;
        if (code == null) {
            return null;
        }
        // Like all of Postgres's own errors it names a routine, which lets an exception handler catch it.
        Diagnostic error = Diagnostic.error(code, String.valueOf(row.get(1))).with(Field.ROUTINE, "call_in_snapshot");
        for (int index = 0; index < FIELDS.size(); index++) {
            error = error.with(FIELDS.get(index), HelperDiagnostics.emptyToNull(row.get(index + 2)));
        }
        return error;
    }
}
