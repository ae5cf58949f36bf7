package dev.neki.server.workflows.reshard.replication;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.ByteSink;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the messages of pgoutput's protocol 1, in text, for tables whose replica identity is FULL. */
final class PgOutputDecoder {

    private final Listener listener;
    private final Map<Long, List<String>> columns = new HashMap<>();
    private long loggedRows;

    /** Receives the committed transactions, in commit order. */
    interface Listener {
        void begin(int transaction, long commitPosition);

        /** Whether the current transaction's changes to a table matter. */
        boolean wants(long table);

        /**
         * Receives an inserted or deleted row. An update is a deletion and an insertion. If {@code columns} is empty,
         * the fields are all of the table's columns, in order.
         */
        void row(long table, boolean added, List<String> columns, byte[] @Nullable [] fields);
    }

    PgOutputDecoder(Listener listener) {
        this.listener = listener;
    }

    void read(ByteBuffer message) {
        byte kind = message.get();
        switch (kind) {
            case 'B' -> listener.begin(message.getInt(message.position() + 2 * Long.BYTES), message.getLong());
            case 'R' -> relation(message);
            case 'I', 'U', 'D' -> change(kind, message);
            case 'C', 'O', 'Y' -> {}
            default ->
                throw new PostgresException(SqlState.PROTOCOL_VIOLATION, "unexpected pgoutput message " + (char) kind);
        }
    }

    private void relation(ByteBuffer message) {
        PgOutput.Table table = PgOutput.table(message);
        if (table.schema().equals("__neki") && table.name().equals("logged_rows")) {
            loggedRows = table.oid();
        }
        columns.put(
                table.oid(), table.columns().stream().map(PgOutput.Column::name).toList());
    }

    @SuppressWarnings("ReferenceEquality") // The marker differs from an empty value only by its identity.
    private void change(byte kind, ByteBuffer message) {
        long table = Integer.toUnsignedLong(message.getInt());
        if (table == loggedRows && kind == 'I') {
            message.get();
            logged(PgOutput.tuple(message));
        }
        if (!listener.wants(table)) {
            return;
        }
        List<String> names = requireNonNull(columns.get(table));
        byte[] @Nullable [] old = null;
        if (kind != 'I') {
            if (message.get() != 'O') {
                throw new PostgresException("XX001", "a change was logged without its old row");
            }
            old = PgOutput.tuple(message);
            listener.row(table, false, names, old);
        }
        if (kind != 'D') {
            message.get();
            byte[] @Nullable [] fields = PgOutput.tuple(message);
            for (int index = 0; index < fields.length; index++) {
                // A value that is stored out of line is logged only in the old row, unless it has changed.
                fields[index] = fields[index] == PgOutput.UNCHANGED ? requireNonNull(old)[index] : fields[index];
            }
            listener.row(table, true, names, fields);
        }
    }

    /**
     * Decodes a row of {@code __neki.logged_rows}, where a trigger logs the changes of tables that cannot be published.
     * It holds the table's OID, whether the row was added, and the row as a record literal.
     */
    private void logged(byte[] @Nullable [] entry) {
        long table = Long.parseLong(new String(requireNonNull(entry[0]), UTF_8));
        if (listener.wants(table)) {
            listener.row(table, requireNonNull(entry[1])[0] == 't', List.of(), fields(requireNonNull(entry[2])));
        }
    }

    /** Postgres quotes a field that is empty or has a special character, and doubles quotes and backslashes there. */
    private static byte[] @Nullable [] fields(byte[] literal) {
        List<byte @Nullable []> fields = new ArrayList<>();
        ByteSink field = new ByteSink();
        for (int at = 1; at < literal.length; at++) {
            boolean quoted = literal[at] == '"';
            field.truncate(0);
            if (quoted) {
                for (at++; literal[at] != '"' || literal[at + 1] == '"'; at++) {
                    at += literal[at] == '"' || literal[at] == '\\' ? 1 : 0;
                    field.putByte(literal[at]);
                }
                at++;
            }
            for (; literal[at] != ',' && literal[at] != ')'; at++) {
                field.putByte(literal[at]);
            }
            fields.add(quoted || field.length() > 0 ? field.toArray() : null);
        }
        return fields.toArray(byte[][]::new);
    }
}
