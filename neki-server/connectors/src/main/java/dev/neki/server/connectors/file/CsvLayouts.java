package dev.neki.server.connectors.file;

import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.ColumnNames;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignColumn;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a CSV file's delimiter and header in its first records. The header is the record that has the most of the declared
 * names or, if there are none, the first that is as wide as the table and mostly filled.
 */
final class CsvLayouts {
    private static final int HEAD_RECORDS = 100;
    private static final int HEAD_CHARS = 1 << 20;
    private static final int MAX_SKIP = 10_000;
    private static final Pattern LIKE_A_VALUE = Pattern.compile("[-+]?\\d[-\\d.,:/ TZ+]*");
    private static final Pattern YEAR = Pattern.compile("(19|20)\\d\\d");
    private static final String ADVICE = "Declare the columns, or set the options delimiter, skip and header.";

    private final List<Character> delimiters;
    private final char quote;
    private final Charset encoding;
    private final @Nullable Boolean header;
    private final @Nullable Integer skip;
    private final Set<String> declared;

    /** The first records under one delimiter, with their fields stripped. */
    private record Head(char delimiter, List<List<String>> records, Set<Integer> padded) {
        Stream<List<String>> filled() {
            return records.stream().filter(record -> filledIn(record) > 0);
        }

        /** Returns the commonest number of fields. */
        int width() {
            return filled().collect(Collectors.groupingBy(List::size, Collectors.counting())).entrySet().stream()
                    .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
                    .map(Map.Entry::getKey)
                    .orElse(0);
        }

        /** Returns how many records have that number, or 0 if the delimiter parts nothing. */
        long evenness() {
            int width = width();
            return width < 2
                    ? 0
                    : filled().filter(record -> record.size() == width).count();
        }
    }

    private record Match(Head head, int record, long names) {}

    CsvLayouts(Options options, List<ForeignColumn> columns) {
        // Where two fit as well, the comma is likelier to be a decimal sign than the other is to be text.
        this.delimiters = options.parsed("delimiter", "one character", CsvLayouts::character)
                .map(List::of)
                .orElse(List.of('\t', ';', '|', ','));
        this.quote =
                options.parsed("quote", "one character", CsvLayouts::character).orElse('"');
        this.encoding = TextFile.encoding(options);
        this.header =
                options.choice("header", "true", "false").map(Boolean::valueOf).orElse(null);
        this.skip = options.integer("skip", 0, MAX_SKIP).orElse(null);
        this.declared = columns.stream()
                .map(column -> ColumnNames.folded(column.name()))
                .collect(Collectors.toSet());
        if (delimiters.contains(quote)) {
            throw ConnectorException.invalidOption(
                    "option \"quote\" is not valid", "Give a character that is not a delimiter.");
        }
    }

    CsvLayout find(Path file) throws IOException {
        List<Head> heads = new ArrayList<>();
        for (char delimiter : delimiters) {
            heads.add(head(file, delimiter));
        }
        Head even = heads.stream().max(Comparator.comparingLong(Head::evenness)).orElseThrow();
        int skipped = skip == null ? 0 : skip;
        if (Boolean.FALSE.equals(header) || heads.stream().allMatch(head -> head.width() == 0)) {
            return new CsvLayout(syntax(even, 0), skipped, List.of(), even.width());
        }
        Match match = declared.isEmpty() ? new Match(even, guessHeader(even, file), 0) : findHeader(heads, even, file);
        List<String> names = match.head().records().get(match.record());
        return new CsvLayout(syntax(match.head(), match.record()), skipped + match.record() + 1, names, names.size());
    }

    private Match findHeader(List<Head> heads, Head even, Path file) {
        return heads.stream()
                .flatMap(head -> IntStream.range(0, head.records().size())
                        .mapToObj(index -> new Match(
                                head,
                                index,
                                head.records().get(index).stream()
                                        .map(ColumnNames::folded)
                                        .distinct()
                                        .filter(declared::contains)
                                        .count())))
                .filter(match -> match.names() > 0)
                .max(Comparator.comparingLong(Match::names)
                        .thenComparingLong(
                                match -> filledIn(match.head().records().get(match.record())))
                        .thenComparingInt(match -> -match.record()))
                .orElseThrow(
                        () -> TextFile.malformed(
                                file,
                                "none of its first lines names a declared column; the first is "
                                        + even.filled()
                                                .findFirst()
                                                .map(CsvLayouts::shown)
                                                .orElse("not valid CSV"),
                                "Declare the columns under the header's names. For a file without a header, set the option header to 'false'."));
    }

    private int guessHeader(Head head, Path file) {
        int width = head.width();
        int[] used = IntStream.range(0, width)
                .filter(column -> head.records().stream()
                        .anyMatch(record ->
                                record.size() == width && !record.get(column).isEmpty()))
                .toArray();
        for (int index = 0; used.length > 0 && index < head.records().size(); index++) {
            List<String> record = head.records().get(index);
            if (filledIn(record) == 0 || (skip == null && isTitle(record, width, used))) {
                continue;
            }
            List<List<String>> rows =
                    head.records().subList(index + 1, head.records().size());
            if (header == null && record.stream().anyMatch(CsvLayouts::isValue) && !namesYears(record, rows)) {
                throw TextFile.malformed(
                        file,
                        "it seems to have no header, since its first full line is " + shown(record),
                        "Set the option header to 'true' if that line names the columns, or to 'false' if it is a row."
                                + " If it is a title, set the option skip.");
            }
            // Among rows of words only, nothing tells a header under a title from a row under a header with gaps.
            if (index > 0 && filledIn(head.records().get(index - 1)) > 1 && !differsFromRows(record, rows)) {
                throw TextFile.malformed(
                        file,
                        "its header may be " + shown(head.records().get(index - 1)) + " or " + shown(record),
                        "Set the option skip to the number of lines above the header.");
            }
            return index;
        }
        throw TextFile.malformed(file, "none of its first lines looks like a header", ADVICE);
    }

    /** Whether a record is too short or too empty to name the columns that have values. */
    private static boolean isTitle(List<String> record, int width, int[] used) {
        return (record.size() <= used[used.length - 1] || 2 * filledIn(record) <= used.length)
                && !isAfterIndexColumn(record, width);
    }

    /**
     * Whether the numbers in a record are consecutive years, and no row below has a year in their columns, as in
     * {@code name,2023,2024}.
     */
    private static boolean namesYears(List<String> record, List<List<String>> rows) {
        int[] columns = IntStream.range(0, record.size())
                .filter(column -> isValue(record.get(column)))
                .toArray();
        return columns.length > 1
                && IntStream.of(columns)
                        .allMatch(column -> YEAR.matcher(record.get(column)).matches()
                                && column(rows, column).noneMatch(YEAR.asMatchPredicate()))
                && IntStream.range(1, columns.length)
                        .allMatch(next -> Math.abs(Integer.parseInt(record.get(columns[next]))
                                        - Integer.parseInt(record.get(columns[next - 1])))
                                == 1);
    }

    /** Whether a record has a word above a column of numbers or dates. */
    private static boolean differsFromRows(List<String> record, List<List<String>> rows) {
        return IntStream.range(0, record.size())
                .anyMatch(column -> !record.get(column).isEmpty()
                        && !isValue(record.get(column))
                        && column(rows, column).findAny().isPresent()
                        && column(rows, column).allMatch(CsvLayouts::isValue));
    }

    /** Returns the fields of a column that are not empty. */
    private static Stream<String> column(List<List<String>> rows, int column) {
        return rows.stream()
                .filter(row -> column < row.size())
                .map(row -> row.get(column))
                .filter(field -> !field.isEmpty());
    }

    private static boolean isValue(String field) {
        return LIKE_A_VALUE.matcher(field).matches();
    }

    /** Data frames are saved with no name over their first column. */
    private static boolean isAfterIndexColumn(List<String> record, int width) {
        return record.size() == width && record.getFirst().isEmpty() && filledIn(record) == width - 1;
    }

    private CsvRecords.Syntax syntax(Head head, int header) {
        return new CsvRecords.Syntax(
                encoding, head.delimiter(), quote, head.padded().contains(header));
    }

    private Head head(Path file, char delimiter) throws IOException {
        Head head = new Head(delimiter, new ArrayList<>(), new HashSet<>());
        try (CsvRecords raw = new CsvRecords(file, new CsvRecords.Syntax(encoding, delimiter, quote, false));
                CsvRecords trimmed = new CsvRecords(file, new CsvRecords.Syntax(encoding, delimiter, quote, true))) {
            int chars = 0;
            for (int index = skip == null ? 0 : -skip; index < HEAD_RECORDS && chars < HEAD_CHARS; index++) {
                List<@Nullable String> record = trimmed.next();
                if (record == null) {
                    break;
                }
                if (!record.equals(raw.next())) {
                    head.padded().add(index);
                }
                if (index >= 0) {
                    head.records()
                            .add(record.stream()
                                    .map(field -> field == null ? "" : field.strip())
                                    .toList());
                    chars += head.records().getLast().stream()
                            .mapToInt(String::length)
                            .sum();
                }
            }
        } catch (ConnectorException notThisDelimiter) {
            // Under the right one, reading the rows meets the same fault and reports it.
            return head;
        }
        return head;
    }

    private static long filledIn(List<String> record) {
        return record.stream().filter(field -> !field.isEmpty()).count();
    }

    private static String shown(List<String> record) {
        String line = String.join(", ", record).replace('\0', ' ');
        return "\"" + (line.length() > 100 ? line.substring(0, 100) + "..." : line) + "\"";
    }

    private static char character(String text) {
        if (text.length() != 1 || text.equals("\n") || text.equals("\r")) {
            throw new IllegalArgumentException();
        }
        return text.charAt(0);
    }
}
