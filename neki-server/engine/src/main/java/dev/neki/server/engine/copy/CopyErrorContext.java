package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes the line of an error's context that says where a COPY was: {@code COPY orders, line 7: "…"}. */
final class CopyErrorContext {
    private final String table;
    private final RowFormat format;
    private final int addedFields;
    private final Pattern place;

    CopyErrorContext(String table, RowFormat format, int addedFields) {
        this.table = table;
        this.format = format;
        this.addedFields = addedFields;
        this.place = Pattern.compile("^COPY " + Pattern.quote(table) + ", \\D+(\\d+)(: \")?", Pattern.MULTILINE);
    }

    /** Returns the router's own error at a line, which is 0 before the first. */
    LineDiagnostic at(Diagnostic error, long line) {
        return new LineDiagnostic(
                line == 0 ? error : error.with(Field.WHERE, "COPY " + table + ", line " + line), line);
    }

    /** Returns a shard's diagnostic with the client's line number, and without the fields that the router added. */
    LineDiagnostic translate(Diagnostic diagnostic, LineMap lines) {
        String context = Objects.requireNonNullElse(diagnostic.field(Field.WHERE), "");
        Matcher found = place.matcher(context);
        if (!found.find()) {
            return new LineDiagnostic(diagnostic, LineDiagnostic.AT_END);
        }
        long line = lines.toClient(Long.parseLong(found.group(1)));
        String rest = found.group(2) == null || addedFields == 0
                ? context.substring(found.end(1))
                : withoutAdded(context.substring(found.end()));
        return new LineDiagnostic(
                diagnostic.with(Field.WHERE, context.substring(0, found.start(1)) + line + rest), line);
    }

    private String withoutAdded(String quoted) {
        byte[] bytes = quoted.getBytes(UTF_8);
        Fields fields = new Fields(addedFields + 1);
        format.split(bytes, 0, bytes.length, fields);
        if (!fields.isFull()) {
            return "";
        }
        int start = fields.start(addedFields);
        return ": \"" + new String(bytes, start, bytes.length - start, UTF_8);
    }
}
