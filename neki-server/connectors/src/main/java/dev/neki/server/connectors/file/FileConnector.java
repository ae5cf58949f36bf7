package dev.neki.server.connectors.file;

import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.ListedTable;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.ScanPlan;
import dev.neki.sidecar.connector.Source;
import dev.neki.sidecar.connector.TableDescription;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a table's files, and has their format read them. */
final class FileConnector implements Connector {
    private static final Map<String, String> FORMATS = Map.of(
            "csv", "csv", "tsv", "csv", "txt", "csv", "jsonl", "jsonl", "ndjson", "jsonl", "json", "jsonl", "parquet",
            "parquet");
    private static final Pattern NAME = Pattern.compile("(?is)(.+?)\\.(\\w+)(\\.gz)?");

    private final List<Path> directories;

    FileConnector(List<Path> directories) {
        this.directories = directories;
    }

    @Override
    public List<ListedTable> listTables(
            Source source, String schema, Map<String, String> options, Cancellation cancellation) {
        List<ListedTable> tables = new ArrayList<>();
        for (Path file : new FileAccess(directories, source).inDirectory(schema)) {
            String name = file.getFileName().toString();
            Matcher parts = NAME.matcher(name);
            String format = parts.matches() ? FORMATS.get(parts.group(2).toLowerCase(Locale.ROOT)) : null;
            if (format != null) {
                Map<String, String> own = new HashMap<>(options);
                own.keySet()
                        .removeIf(option -> !optionsOf(format).contains(option)
                                && FORMATS.values().stream()
                                        .anyMatch(other -> optionsOf(other).contains(option)));
                own.put("path", Path.of(schema, name).normalize().toString());
                tables.add(new ListedTable(parts.group(1), own));
            }
        }
        return tables;
    }

    @Override
    public TableDescription describeTable(ForeignTable table, Cancellation cancellation) {
        FileFormat format = format(table);
        List<Path> files = files(table);
        try {
            return format.describe(files);
        } catch (IOException failure) {
            throw TextFile.explain(files.getFirst(), failure);
        }
    }

    @Override
    public ScanPlan listSplits(Scan scan, Cancellation cancellation) {
        FileFormat format = format(scan.table());
        List<Path> files = files(scan.table());
        Predicate<Condition> isExact = scan.conditions().isEmpty() ? condition -> false : format.exactConditions(files);
        return ScanPlan.applying(
                scan,
                isExact,
                files.stream().map(file -> file.getFileName().toString()).toList());
    }

    @Override
    public void readSplits(Scan scan, List<String> splits, BatchSink sink, Cancellation cancellation) {
        FileFormat format = format(scan.table());
        for (String split : splits) {
            Path file = new FileAccess(directories, scan.table().source()).beside(path(scan.table()), split);
            try {
                format.read(file, scan, sink, cancellation);
            } catch (IOException failure) {
                throw TextFile.explain(file, failure);
            }
        }
    }

    private List<Path> files(ForeignTable table) {
        return new FileAccess(directories, table.source()).matching(path(table));
    }

    private static String path(ForeignTable table) {
        return Optional.ofNullable(table.options().get("path"))
                .orElseThrow(() -> ConnectorException.invalidOption(
                        "option \"path\" is missing", "Add OPTIONS (path 'events.parquet')."));
    }

    private static FileFormat format(ForeignTable table) {
        Matcher parts = NAME.matcher(path(table));
        String name = table.options().getOrDefault("format", parts.matches() ? parts.group(2) : "");
        String format = FORMATS.get(name.toLowerCase(Locale.ROOT));
        if (format == null) {
            throw ConnectorException.invalidOption(
                    "the format of \"" + path(table) + "\" is not known",
                    "Set the option format to 'csv', 'jsonl' or 'parquet'. Save a spreadsheet as CSV.");
        }
        Options options = Options.of(
                "a " + format + " table", table.options(), optionsOf(format).toArray(String[]::new));
        return switch (format) {
            case "csv" -> new CsvFormat(options, table.columns());
            case "jsonl" -> new JsonLinesFormat(options, table.columns());
            default -> new ParquetFormat(options);
        };
    }

    private static List<String> optionsOf(String format) {
        return switch (format) {
            case "csv" ->
                List.of(
                        "path",
                        "format",
                        "delimiter",
                        "quote",
                        "header",
                        "skip",
                        "footer",
                        "empty_rows",
                        "units",
                        "null",
                        "encoding",
                        "decimal",
                        "date_format",
                        "timestamp_format");
            case "jsonl" -> List.of("path", "format", "encoding", "date_format", "timestamp_format");
            default -> List.of("path", "format", "nanoseconds");
        };
    }
}
