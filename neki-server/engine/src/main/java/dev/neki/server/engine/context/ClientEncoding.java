package dev.neki.server.engine.context;

import dev.neki.eval.Format;
import dev.neki.pgwire.Encodings;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Text;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.util.Set;

/** Converts values between UTF-8, which the shards speak, and a client's other encoding. */
public final class ClientEncoding {
    /** The types whose binary form is text: name, text, json, xml, unknown, bpchar, varchar and jsonb. */
    private static final Set<Integer> TEXT_IN_BINARY = Set.of(19, 25, 114, 142, 705, 1042, 1043, 3802);

    /** Those that have text among lengths: their arrays, records, tsvector, tsquery and jsonpath. */
    private static final Set<Integer> TEXT_INSIDE =
            Set.of(1003, 1009, 199, 143, 1014, 1015, 3807, 2249, 2287, 3614, 3615, 4072);

    private ClientEncoding() {}

    /** Converts one value of a type. */
    public static byte[] convert(byte[] value, int type, Format format, Charset from, Charset to) {
        if (format == Format.TEXT || TEXT_IN_BINARY.contains(type)) {
            return Text.encode(Text.decode(value, 0, value.length, from), to);
        }
        if ((TEXT_INSIDE.contains(type) || TypeOids.isUserDefined(type)) && !isAscii(value)) {
            throw PostgresException.unsupported(
                    "this type cannot be converted to the client's encoding in binary format",
                    "Use the text format, or set client_encoding to UTF8.");
        }
        return value;
    }

    private static boolean isAscii(byte[] value) {
        for (byte next : value) {
            if (next < 0) {
                return false;
            }
        }
        return true;
    }

    /** Returns Postgres's own name for an encoding, or throws. */
    public static String canonicalName(InternalSql internalSql, ShardId shard, String database, String alias) {
        String sql = "SELECT pg_catalog.pg_encoding_to_char(pg_catalog.pg_char_to_encoding($1))";
        String name = Encodings.charset(alias).isPresent()
                ? alias
                : internalSql
                        .query(shard, database, sql, Bindings.ofText(alias))
                        .value();
        if (name.isEmpty()) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "invalid value for parameter \"client_encoding\": \"" + alias + "\"");
        }
        if (Encodings.charset(name).isEmpty()) {
            throw PostgresException.unsupported("the client encoding " + name + " is not supported", "Use UTF8.");
        }
        return name;
    }
}
