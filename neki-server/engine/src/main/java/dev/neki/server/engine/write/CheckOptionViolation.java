package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.Row;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Words the error for a row that fails a view's WITH CHECK OPTION, as Postgres does. */
final class CheckOptionViolation {
    private static final int MAX_VALUE_BYTES = 64;

    private CheckOptionViolation() {}

    /** Takes the row in text format. It has no fields if the client may not read it. */
    static PostgresException of(String view, Row row) {
        String detail = IntStream.range(0, row.width())
                .mapToObj(field -> show(row.copy(field)))
                .collect(Collectors.joining(", ", "Failing row contains (", ")."));
        return Diagnostic.error("44000", "new row violates check option for view \"" + view + "\"")
                .withDetail(row.width() == 0 ? null : detail)
                .toException();
    }

    /** Cuts a long value between two characters. */
    private static String show(byte @Nullable [] value) {
        if (value == null) {
            return "null";
        }
        if (value.length <= MAX_VALUE_BYTES) {
            return new String(value, UTF_8);
        }
        int end = MAX_VALUE_BYTES;
        while (isContinuation(value[end])) {
            end--;
        }
        return new String(value, 0, end, UTF_8) + "...";
    }

    private static boolean isContinuation(byte unit) {
        return (unit & 0xC0) == 0x80;
    }
}
