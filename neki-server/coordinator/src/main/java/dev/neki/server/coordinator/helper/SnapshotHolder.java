package dev.neki.server.coordinator.helper;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.ShardStatement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A portal that keeps a snapshot on one shard, with its command id. It has rows without end, and for each of them a helper
 * opens a cursor under the portal's snapshot.
 */
public final class SnapshotHolder {
    static final String SQL = "WITH RECURSIVE turns (turn) AS (SELECT 1::pg_catalog.int8 UNION ALL"
            + " SELECT turn OPERATOR(pg_catalog.+) 1 FROM turns) SELECT failure.* FROM turns, __neki.call_in_snapshot(turn) AS failure";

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

    /** Returns the command that opens it, and so takes the snapshot. */
    public static Command.Bind bind(String portal) {
        return new Command.Bind(
                portal, new ShardStatement(SQL, List.of(), ShardStatement.FIXED), Bindings.NONE.encode());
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
