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

/**
 * The rows of a CSV file's table: its records between the header and the footer, less the empty ones that are only
 * layout.
 */
final class CsvRows implements AutoCloseable {
    private static final Pattern TOTAL =
            Pattern.compile("(?i)\\s*((grand |sub)?totals?|sum|summe|gesamt|totale?|totaal|summa):?\\s*");

    private static final Pattern SUBTOTAL =
            Pattern.compile("(?i)\\s*(sub-?totals?|zwischensumme|sous-total|delsumma)\\b.*");
    private final Path file;
    private final CsvLayout layout;
    private final CsvRecords records;
    private final @Nullable Integer footer;
    private final EmptyRows emptyBetween;
    private final EmptyRows emptyAtEnd;
    private final Deque<Line> ahead = new ArrayDeque<>();

    /** The empty rows that have been read after the last record in {@link #ahead}. */
    private final EmptyRun lastRun = new EmptyRun();

    /** For each record in {@link #ahead}, the empty rows before it. */
    private final Deque<EmptyRun> runs = new ArrayDeque<>();

    /** Consecutive empty rows. They are only counted, since there can be any number. */
    private static final class EmptyRun {
        long count;
        long firstLine;

        EmptyRun take() {
            EmptyRun taken = new EmptyRun();
            taken.count = count;
            taken.firstLine = firstLine;
            count = 0;
            return taken;
        }
    }

    /** A record, and the line on which it starts. */
    record Line(List<@Nullable String> fields, long number) {
        @Nullable
        String field(int index) {
            return index < fields.size() ? fields.get(index) : null;
        }
    }

    /** Takes the options {@code footer} and {@code empty_rows}, each null if it is not set. */
    CsvRows(Path file, CsvLayout layout, @Nullable Integer footer, @Nullable EmptyRows emptyRows) throws IOException {
        this.file = file;
        this.layout = layout;
        this.footer = footer;
        this.records = new CsvRecords(file, layout.syntax());
        // Titles, units or a footer make the file a report, and empty rows below a report's table are padding. Only a
        // file with no sign of a spreadsheet is read as COPY reads it.
        boolean report = layout.before() > (layout.header().isEmpty() ? 0 : 1) || (footer != null && footer > 0);
        boolean spreadsheet =
                report || records.text().hasByteOrderMark() || layout.syntax().delimiter() == ';';
        this.emptyBetween = Objects.requireNonNullElse(emptyRows, spreadsheet ? EmptyRows.AMBIGUOUS : EmptyRows.READ);
        this.emptyAtEnd = Objects.requireNonNullElse(emptyRows, report ? EmptyRows.SKIP : EmptyRows.AMBIGUOUS);
    }

    /** Returns the next row, or null at the end. */
    @Nullable
    Line next() throws IOException {
        int held = Objects.requireNonNullElse(footer, 0);
        readAhead(held + 2);
        boolean atEnd = ahead.size() <= held;
        EmptyRun run = runs.isEmpty() ? lastRun : runs.getFirst();
        EmptyRows treatment = atEnd ? emptyAtEnd : emptyBetween;
        if (run.count > 0 && treatment != EmptyRows.SKIP) {
            Line empty = new Line(List.of(), run.firstLine);
            if (treatment == EmptyRows.AMBIGUOUS) {
                throw malformed(
                        empty,
                        "has no value, and may be a row of NULLs or only space",
                        "Set the option empty_rows to 'read' or 'skip'.");
            }
            run.count--;
            run.firstLine++;
            return empty;
        }
        if (atEnd) {
            return null;
        }
        runs.remove();
        Line row = ahead.remove();
        check(row);
        return row;
    }

    /** Reads until so many records with a value wait, or the file ends. */
    private void readAhead(int wanted) throws IOException {
        while (ahead.size() < wanted) {
            List<@Nullable String> fields = records.next();
            if (fields == null) {
                return;
            }
            if (records.count() <= layout.before()) {
                continue;
            }
            // A blank line is too short to be a row, unless the table has one column.
            boolean blankLine = fields.size() == 1 && layout.width() != 1 && isEmpty(fields.getFirst());
            if (blankLine) {
                continue;
            }
            // Where rows are read as COPY reads them, spaces and a quoted empty field are values.
            boolean empty =
                    fields.stream().allMatch(emptyBetween == EmptyRows.READ ? Objects::isNull : CsvRows::isEmpty);
            if (!empty) {
                runs.add(lastRun.take());
                ahead.add(new Line(fields, records.line()));
            } else if (lastRun.count++ == 0) {
                lastRun.firstLine = records.line();
            }
        }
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
