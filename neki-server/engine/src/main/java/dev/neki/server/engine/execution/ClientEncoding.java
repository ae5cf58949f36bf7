package dev.neki.server.engine.execution;

import dev.neki.eval.Format;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.Text;
import dev.neki.server.coordinator.call.TypeOids;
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
}
