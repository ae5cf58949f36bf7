package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.Text;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import java.nio.charset.Charset;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One COPY TO STDOUT of a query's rows, which the router plans as any other and writes in COPY's format. */
final class Export {
    private static final int SEND_BYTES = 64 * 1024;

    private final ExecutionContext context;
    private final CopyOptions options;
    private final Execution query;
    private final List<ColumnDescription> columns;
    private final List<String> names;
    private final boolean binary;
    private final boolean ofTable;
    private final ByteSink out = new ByteSink();
    private int message;

    Export(ExecutionContext context, CopyOptions options, Execution query, boolean ofTable) {
        this.ofTable = ofTable;
        this.context = context;
        this.options = options;
        this.query = query;
        this.columns = requireNonNull(query.columns());
        this.names = columns.stream().map(ColumnDescription::name).toList();
        this.binary = options.isBinary();
    }

    /** Returns how many rows were sent. */
    long run(Charset charset) {
        checkOptions();
        RowBatch first = query.next();
        if (ofTable && query.epoch() != context.schema().epoch()) {
            // The table's columns may be other ones now.
            throw new StaleSchemaException(query.epoch());
        }
        ClientCopy client = context.client().copy();
        client.beginOut(options.wireFormat(), columns.size());
        long count = send(first, client, charset);
        client.endOut();
        return count;
    }

    /** Has Postgres check the options, on a query with the same columns and no rows. */
    private void checkOptions() {
        if (!options.all().isEmpty()) {
            String items = names.stream()
                    .map(name -> "NULL AS " + Quoting.identifier(name))
                    .collect(Collectors.joining(", "));
            Statement empty = Parser.parse("SELECT " + items + " WHERE false").getFirst();
            try {
                new SideConnection(context)
                        .query(
                                new Copy(null, List.of(), empty, false, false, null, options.all(), null).toSql(),
                                Bindings.NONE);
            } catch (PostgresException wrong) {
                throw wrong.diagnostic().withPosition(0).toException();
            }
        }
    }

    private long send(@Nullable RowBatch first, ClientCopy client, Charset charset) {
        RowFormat format = RowFormat.of(options, names);

        Row row = new Row(columns.size());
        long count = 0;
        beginMessage();
        if (binary) {
            BinaryFormat.putHeader(out);
        } else if (options.hasHeader()) {
            RowFormat.of(options, List.of()).putRow(out, header());
            nextMessage(charset, client);
        }
        for (RowBatch batch = first; batch != null; batch = query.next()) {
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                if (binary) {
                    CopyEncoding.putBinary(out, row, columns, context.schema().catalog(), charset);
                } else {
                    format.putRow(out, row);
                }
                nextMessage(charset, client);
                count++;
            }
        }
        if (binary) {
            out.putShort(BinaryFormat.TRAILER);
            nextMessage(charset, client);
        }
        client.write(out.array(), 0, message);
        return count;
    }

    private void beginMessage() {
        message = out.length();
        out.putByte('d');
        out.reserve(Integer.BYTES);
    }

    /** Ends a CopyData message, of which each row has its own, and begins the next. */
    private void nextMessage(Charset charset, ClientCopy client) {
        if (!binary && !charset.equals(UTF_8)) {
            int start = message + 1 + Integer.BYTES;
            byte[] converted = Text.encode(new String(out.array(), start, out.length() - start, UTF_8), charset);
            out.truncate(start);
            out.put(converted);
        }
        BigEndian.setInt(out.array(), message + 1, out.length() - message - 1);
        if (out.length() >= SEND_BYTES) {
            client.write(out.array(), 0, out.length());
            out.truncate(0);
        }
        beginMessage();
    }

    private Row header() {
        ByteSink bytes = new ByteSink();
        bytes.putByte('D');
        bytes.reserve(Integer.BYTES);
        bytes.putShort(names.size());
        names.forEach(name -> BinaryFormat.putField(bytes, name.getBytes(UTF_8)));
        BigEndian.setInt(bytes.array(), 1, bytes.length() - 1);
        Row row = new Row(names.size());
        row.point(bytes.array(), 0);
        return row;
    }
}
