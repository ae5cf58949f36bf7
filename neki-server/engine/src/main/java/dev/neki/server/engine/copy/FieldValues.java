package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives the values of fields in UTF-8. In the text format an escape such as {@code \xe8} is a byte of the database's encoding. */
final class FieldValues {
    private static final Pattern ESCAPED_HIGH_BYTE = Pattern.compile("\\\\(x[89a-fA-F]\\p{XDigit}|[2367][0-7]{2})");

    private static final String TO_DATABASE =
            "SELECT pg_catalog.encode(pg_catalog.convert_to($1, pg_catalog.getdatabaseencoding()), 'hex')";

    private static final String FROM_DATABASE =
            "SELECT pg_catalog.convert_from(pg_catalog.decode($1, 'hex'), pg_catalog.getdatabaseencoding())";

    private final RowFormat format;
    private final SideConnection postgres;
    private final boolean escapesAreForeign;

    FieldValues(ExecutionContext context, RowFormat format) {
        this.format = format;
        this.postgres = new SideConnection(context);
        this.escapesAreForeign = format instanceof TextFormat
                && !context.schema().catalog().database().encoding().equals("UTF8");
    }

    /** Returns what a field gives to its type's input function, or null for NULL. */
    byte @Nullable [] of(Fields fields, int field) {
        byte[] value = format.value(fields, field);
        if (value == null || !escapesAreForeign) {
            return value;
        }
        String raw = new String(fields.bytes(), fields.start(field), fields.end(field) - fields.start(field), UTF_8);
        if (!ESCAPED_HIGH_BYTE.matcher(raw).find()) {
            return value;
        }
        HexFormat hex = HexFormat.of();
        byte[] stored = TextFormat.unescaped(hex.parseHex(ask(TO_DATABASE, raw)));
        return ask(FROM_DATABASE, hex.formatHex(stored)).getBytes(UTF_8);
    }

    private String ask(String sql, String argument) {
        return postgres.query(sql, Bindings.ofText(argument)).value();
    }
}
