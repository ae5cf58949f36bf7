package dev.neki.server.connectors.file;

import dev.neki.server.connectors.BatchBuilder;
import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.ColumnNames;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.TableDescription;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** CSV as databases, spreadsheets and people write it. Titles above the header are skipped. */
final class CsvFormat implements FileFormat {
    private static final int MAX_FOOTER = 100;
    private static final Pattern FIGURE = Pattern.compile("\\s*[-+]?\\.?\\d[-\\d.,:/ eETZ+]*");

    private final Options options;
    private final List<ForeignColumn> declared;
    private final CsvLayouts layouts;
    private final @Nullable String nullText;
    private final @Nullable Integer footer;
    private final @Nullable Boolean units;
    private final @Nullable EmptyRows emptyRows;

    CsvFormat(Options options, List<ForeignColumn> declared) {
        this.options = options;
        this.declared = declared;
        this.layouts = new CsvLayouts(options, declared);
        this.footer = options.integer("footer", 0, MAX_FOOTER).orElse(null);
        this.units =
                options.choice("units", "true", "false").map(Boolean::valueOf).orElse(null);
        this.emptyRows = options.choice("empty_rows", "read", "skip")
                .map(word -> word.equals("read") ? EmptyRows.READ : EmptyRows.SKIP)
                .orElse(null);
        this.nullText = options.find("null").orElse(null);
    }

    @Override
    public TableDescription describe(List<Path> files) throws IOException {
        Path file = files.getFirst();
        CsvLayout layout = layouts.find(file);
        if (layout.width() == 0 && declared.isEmpty()) {
            throw TextFile.malformed(file, "it has no records from which to infer columns", "Declare the columns.");
        }
        TextValues spelling = spelling(layout);
        List<TypeGuess> guesses = Stream.generate(() -> new TypeGuess(spelling))
                .limit(layout.width())
                .toList();

        try (CsvRows records = rows(file, layout)) {
            CsvRows.Line first = records.next();
            int rows = first == null ? 0 : 1;
            for (CsvRows.Line row; rows < TypeGuess.SAMPLE && (row = records.next()) != null; rows++) {
                guess(row, guesses);
            }
            if (first != null) {
                if (units == null
                        && declared.isEmpty()
                        && !layout.header().isEmpty()
                        && looksLikeUnits(first, guesses)) {
                    throw records.malformed(
                            first,
                            "looks like a row of units",
                            "Set the option units to 'true' to leave it out, or to 'false' to read it.");
                }
                guess(first, guesses);
            }
            List<String> names = names(layout);
            List<ForeignColumn> columns = IntStream.range(0, layout.width())
                    .filter(index -> guesses.get(index).hasValues()
                            || layout.header().isEmpty()
                            || !layout.header().get(index).isEmpty())
                    .mapToObj(index -> ForeignColumn.of(
                            names.get(index), guesses.get(index).type()))
                    .toList();
            return new TableDescription(columns, OptionalLong.of(records.text().extrapolate(rows, files)));
        }
    }

    private CsvRows rows(Path file, CsvLayout layout) throws IOException {
        int before = layout.before() + (Boolean.TRUE.equals(units) ? 1 : 0);
        int width = layout.width() == 0 ? declared.size() : layout.width();
        return new CsvRows(file, new CsvLayout(layout.syntax(), before, layout.header(), width), footer, emptyRows);
    }

    private void guess(CsvRows.Line row, List<TypeGuess> guesses) {
        for (int index = 0; index < guesses.size(); index++) {
            filled(row, index).ifPresent(guesses.get(index)::add);
        }
    }

    /** Whether the first row has words, and no figure, in the columns whose other values are numbers or dates. */
    private boolean looksLikeUnits(CsvRows.Line first, List<TypeGuess> others) {
        List<String> odd = IntStream.range(0, others.size())
                .filter(index -> others.get(index).isFigures())
                .boxed()
                .flatMap(index -> filled(first, index).stream())
                .toList();
        return !odd.isEmpty()
                && odd.stream().noneMatch(field -> FIGURE.matcher(field).matches());
    }

    private Optional<String> filled(CsvRows.Line row, int index) {
        return Optional.ofNullable(row.field(index)).filter(field -> !field.isBlank() && !field.equals(nullText));
    }

    @Override
    public Predicate<Condition> exactConditions(List<Path> files) {
        return condition -> false;
    }

    @Override
    public void read(Path file, Scan scan, BatchSink sink, Cancellation cancellation) throws IOException {
        CsvLayout layout = layouts.find(file);
        if (layout.header().isEmpty() && layout.width() > 0 && layout.width() != declared.size()) {
            throw TextFile.malformed(
                    file,
                    "it has " + layout.width() + " columns, and " + declared.size() + " are declared",
                    "Without a header, declare them all, in order.");
        }
        ColumnNames names = new ColumnNames(names(layout));
        TextValues spelling = spelling(layout);
        List<Cell> cells = scan.columns().stream()
                .map(column -> new Cell(
                        column.name(),
                        names.require(column.name(), "file \"" + file.getFileName() + "\""),
                        TextValues.isString(column.type()),
                        spelling.forType(column.type())))
                .toList();
        try (CsvRows records = rows(file, layout);
                BatchBuilder batch = new BatchBuilder(scan.columns(), index -> ArrowType.Utf8.INSTANCE, sink)) {
            long left = scan.limit().orElse(Long.MAX_VALUE);
            for (CsvRows.Line row; left > 0 && (row = records.next()) != null; left--) {
                for (int index = 0; index < cells.size(); index++) {
                    batch.set(index, value(cells.get(index), row, records));
                }
                batch.endRow();
            }
            batch.flush();
        }
    }

    /** Where a column's value is in a record, and how it is rewritten. */
    private record Cell(String name, int place, boolean isString, UnaryOperator<String> rewrite) {}

    private @Nullable String value(Cell cell, CsvRows.Line row, CsvRows records) {
        String field = row.field(cell.place());
        if (field == null || field.equals(nullText) || (!cell.isString() && field.isBlank())) {
            return null;
        }
        try {
            return cell.rewrite().apply(field);
        } catch (IllegalArgumentException unclear) {
            throw records.malformed(
                    row,
                    "has \"" + field + "\" in column \"" + cell.name() + "\", which " + unclear.getMessage(),
                    null);
        }
    }

    private TextValues spelling(CsvLayout layout) {
        return new TextValues(options, layout.syntax().delimiter() == ';' && layout.width() > 1);
    }

    private List<String> names(CsvLayout layout) {
        if (layout.header().isEmpty()
                && !declared.isEmpty()
                && (layout.width() == 0 || layout.width() == declared.size())) {
            return declared.stream().map(ForeignColumn::name).toList();
        }
        return IntStream.range(0, layout.width())
                .mapToObj(index ->
                        layout.header().isEmpty() || layout.header().get(index).isEmpty()
                                ? "column" + (index + 1)
                                : layout.header().get(index))
                .toList();
    }
}
