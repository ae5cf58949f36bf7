package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Copy;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Encodings;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ClientEncoding;
import dev.neki.server.engine.context.ExecutionContext;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Optional;

/** The encoding of a COPY's data. Shards always speak UTF-8 with the router. */
final class CopyEncoding {
    private static final String CANONICAL = "SELECT pg_catalog.pg_encoding_to_char(pg_catalog.pg_char_to_encoding($1))";

    private CopyEncoding() {}

    /** Returns the encoding that the options name, or else the client's; nothing if only Postgres can convert it. */
    static Optional<Charset> of(CopyOptions options, ExecutionContext context) {
        String named = options.find(CopyOptions.ENCODING).orElse(null);
        // The binary format ignores the option.
        if (named == null || options.isBinary()) {
            return Optional.of(context.client().charset());
        }
        String name = new SideConnection(context)
                .query(CANONICAL, Bindings.ofText(named))
                .value();
        if (name.isEmpty()) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE, "argument to option \"encoding\" must be a valid encoding name");
        }
        return Encodings.charset(name);
    }

    /** Returns the statement for a shard that exchanges text or CSV with the client unconverted. */
    static String forRelay(Copy copy, String sql, ExecutionContext context) {
        CopyOptions options = new CopyOptions(copy.options());
        Charset client = context.client().charset();
        return client.equals(UTF_8) || options.find(CopyOptions.ENCODING).isPresent()
                ? sql
                : options.with(CopyOptions.ENCODING, Encodings.name(client))
                        .in(copy)
                        .toSql();
    }

    /** Whether a shard can exchange the data with the client unconverted. */
    static boolean canRelay(CopyOptions options, ExecutionContext context) {
        return !options.isBinary() || context.client().charset().equals(UTF_8);
    }

    /** Writes a row in the binary format, with the text of its values in an encoding. */
    static void putBinary(ByteSink out, Row row, List<ColumnDescription> columns, Catalog catalog, Charset charset) {
        if (charset.equals(UTF_8)) {
            new BinaryFormat().putRow(out, row);
            return;
        }
        out.putShort(row.width());
        for (int field = 0; field < row.width(); field++) {
            byte[] value = row.copy(field);
            BinaryFormat.putField(
                    out,
                    value == null ? null : convert(value, columns.get(field).typeOid(), catalog, UTF_8, charset));
        }
    }

    /** Converts the text in a binary value. */
    static byte[] convert(byte[] value, int type, Catalog catalog, Charset from, Charset to) {
        int base = catalog.findType(type)
                .map(known -> catalog.baseType(type))
                .map(known -> known.kind() == PgType.Kind.ENUM ? Oid.TEXT : known.oid())
                .orElse(type);
        return ClientEncoding.convert(value, base, Format.BINARY, from, to);
    }
}
