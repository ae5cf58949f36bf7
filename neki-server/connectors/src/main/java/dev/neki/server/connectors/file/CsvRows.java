package dev.neki.server.connectors.file;

import dev.neki.sidecar.connector.ConnectorException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The rows of a CSV file's table: its records between the header and the footer that have a value. */
final class CsvRows implements AutoCloseable {
    private static final Pattern TOTAL =
            Pattern.compile("(?i)\\s*((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|summa):?\\s*");

    private static final Pattern SUBTOTAL =
            Pattern.compile("(?i)\\s*(sub-?totals?|zwischensumme|sous-total|delsumma)\\b.*");
    private final Path file;
    private final CsvLayout layout;
    private final CsvRecords records;
    private final @Nullable Integer footer;
    private final Deque<Line> ahead = new ArrayDeque<>();

    /** A record, and the line on which it starts. */
    record Line(List<@Nullable String> fields, long number) {
        @Nullable
        String field(int index) {
            return index < fields.size() ? fields.get(index) : null;
        }
    }

    /** Takes how many of the last rows to leave out, or null if nobody has said. */
    CsvRows(Path file, CsvLayout layout, @Nullable Integer footer) throws IOException {
        this.file = file;
        this.layout = layout;
        this.footer = footer;
        this.records = new CsvRecords(file, layout.syntax());
    }

    /** Returns the next row, or null at the end. */
    @Nullable
    Line next() throws IOException {
        int held = Objects.requireNonNullElse(footer, 0);
        while (ahead.size() < held + 2) {
            List<@Nullable String> fields = records.next();
            if (fields == null) {
                break;
            }
            if (records.count() > layout.before() && !fields.stream().allMatch(CsvRows::isEmpty)) {
                ahead.add(new Line(fields, records.line()));
            }
        }
        if (ahead.size() <= held) {
            return null;
        }
        Line row = ahead.remove();
        check(row);
        return row;
    }

    /** A row may lack, or have more of, the empty fields that follow the last named one. */
    private void check(Line row) {
        List<@Nullable String> fields = row.fields();
        int width = layout.width();
        boolean fits = fields.size() >= width
                ? fields.size() == width
                        || fields.subList(width, fields.size()).stream().allMatch(CsvRows::isEmpty)
                : !layout.header().isEmpty()
                        && layout.header().subList(fields.size(), width).stream()
                                .allMatch(String::isEmpty);
        if (!fits) {
            throw malformed(
                    row,
                    "has " + fields.size() + (fields.size() == 1 ? " field" : " fields") + " where the table has "
                            + width,
                    "Quote each field that holds the delimiter. For notes below the table, set the option footer.");
        }
        if (width > 1 && fields.equals(layout.header())) {
            throw malformed(row, "repeats the header", "Remove the line, or keep the parts in files of their own.");
        }
        // A query that sums a column would otherwise count everything twice.
        if (footer == null && width > 1) {
            refuseTotals(row);
        }
    }

    private void refuseTotals(Line row) {
        String label = row.fields().stream()
                .filter(field -> !isEmpty(field))
                .findFirst()
                .orElse("");
        if (ahead.isEmpty() && TOTAL.matcher(label).matches()) {
            throw malformed(
                    row,
                    "looks like a row of totals",
                    "Set the option footer to '1' to leave it out, or to '0' to read it.");
        }
        if (SUBTOTAL.matcher(label).matches()) {
            throw malformed(
                    row,
                    "looks like a row of subtotals",
                    "Remove it, or set the option footer to '0' and filter it out.");
        }
    }

    ConnectorException malformed(Line row, String problem, @Nullable String hint) {
        return TextFile.malformed(file, "line " + row.number() + " " + problem, hint);
    }

    TextFile text() {
        return records.text();
    }

    private static boolean isEmpty(@Nullable String field) {
        return field == null || field.isBlank();
    }

    @Override
    public void close() throws IOException {
        records.close();
    }
}
