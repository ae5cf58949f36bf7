package dev.neki.server.connectors.file;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;
import org.jspecify.annotations.Nullable;

/** The records of a CSV file. A field that is empty and not quoted is null. */
final class CsvRecords implements AutoCloseable {
    private final Path file;
    private final TextFile text;
    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private long line;

    /**
     * How fields are written.
     *
     * @param padded whether spaces around a field are not part of it
     */
    record Syntax(Charset encoding, char delimiter, char quote, boolean padded) {}

    CsvRecords(Path file, Syntax syntax) throws IOException {
        CSVFormat format = CSVFormat.RFC4180
                .builder()
                .setDelimiter(syntax.delimiter())
                .setQuote(syntax.quote())
                .setNullString("")
                .setQuoteMode(QuoteMode.ALL_NON_NULL)
                .setIgnoreSurroundingSpaces(syntax.padded())
                .get();
        this.file = file;
        this.text = TextFile.open(file, syntax.encoding());
        this.parser = format.parse(text);
        this.records = parser.iterator();
    }

    /** Returns the next record, or null at the end. */
    @Nullable
    List<@Nullable String> next() throws IOException {
        line = parser.getCurrentLineNumber() + 1;
        text.endRecord();
        try {
            return records.hasNext() ? Arrays.asList(records.next().values()) : null;
        } catch (UncheckedIOException failure) {
            if (failure.getCause() instanceof CSVException) {
                throw TextFile.malformed(
                        file,
                        "line " + line + " has a quote that is never closed, or text after a closing one",
                        "Double each quote inside a quoted field, or set the option quote.");
            }
            throw requireNonNull(failure.getCause());
        }
    }

    /** Returns the line on which the last record starts. */
    long line() {
        return line;
    }

    /** Returns how many records it has given. */
    long count() {
        return parser.getRecordNumber();
    }

    TextFile text() {
        return text;
    }

    @Override
    public void close() throws IOException {
        parser.close();
    }
}
