package dev.neki.server.connectors.file;

import static java.util.stream.Collectors.joining;

import dev.neki.server.connectors.Options;
import dev.neki.server.connectors.sql.Dialect;
import dev.neki.server.connectors.sql.Reading;
import dev.neki.server.connectors.sql.SqlColumn;
import dev.neki.server.connectors.sql.SqlTable;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Cancellation;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.Scan;
import dev.neki.sidecar.connector.TableDescription;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.duckdb.DuckDBDriver;

/** Parquet, through a DuckDB in memory that loads no extension and can open only the files' directories. */
final class ParquetFormat implements FileFormat, Dialect {
    private static final Map<String, String> SETTINGS = Map.of(
            "autoinstall_known_extensions",
            "false",
            "autoload_known_extensions",
            "false",
            "allow_community_extensions",
            "false",
            "temp_directory",
            "",
            "memory_limit",
            "1GB",
            "threads",
            "1",
            "preserve_insertion_order",
            "true",
            "jdbc_stream_results",
            "true");

    /** A file has no index, but a batch of keys still saves sending the other rows. */
    private static final int ROWS_PER_KEY = 10;

    private final boolean truncatesNanoseconds;

    private interface Work<T> {
        T run(Connection connection) throws SQLException;
    }

    /** A file's table, and why some of its columns cannot be read unchanged. */
    private record Described(SqlTable table, Map<String, String> unreadable) {}

    ParquetFormat(Options options) {
        this.truncatesNanoseconds = options.choice("nanoseconds", "refuse", "truncate")
                .filter("truncate"::equals)
                .isPresent();
    }

    @Override
    public TableDescription describe(List<Path> files) {
        return connected(files, connection -> {
            String list = files.stream().map(this::literal).collect(joining(", "));
            long rows;
            try (Statement statement = connection.createStatement();
                    ResultSet sum = statement.executeQuery(
                            "SELECT sum(num_rows)::BIGINT FROM parquet_file_metadata([" + list + "])")) {
                rows = sum.next() ? sum.getLong(1) : 0;
            }
            List<ForeignColumn> columns = describe(files.getFirst(), connection).table().columns().stream()
                    .map(column -> new ForeignColumn(
                            column.name(),
                            column.type(),
                            false,
                            column.isWhole() || column.type().equals("uuid") ? Math.max(1, rows / ROWS_PER_KEY) : 0))
                    .toList();
            return new TableDescription(columns, OptionalLong.of(rows));
        });
    }

    @Override
    public Predicate<Condition> exactConditions(List<Path> files) {
        Map<List<SqlColumn>, SqlTable> layouts = new HashMap<>();
        return connected(files, connection -> {
            for (Path file : files) {
                SqlTable table = describe(file, connection).table();
                layouts.putIfAbsent(table.columns(), table);
            }
            return condition -> layouts.values().stream().allMatch(table -> table.isExact(condition));
        });
    }

    @Override
    public void read(Path file, Scan scan, BatchSink sink, Cancellation cancellation) {
        connected(List.of(file), connection -> {
            Described described = describe(file, connection);
            for (ForeignColumn column : scan.columns()) {
                String problem = described
                        .unreadable()
                        .get(described.table().column(column.name()).name());
                if (problem != null) {
                    throw TextFile.malformed(file, "column \"" + column.name() + "\" " + problem, null);
                }
            }
            described.table().read(scan, List.of(), connection, sink, cancellation);
            return file;
        });
    }

    private Described describe(Path file, Connection connection) throws SQLException {
        String from = "read_parquet(" + literal(file) + ", hive_partitioning = false)";
        List<String> problems = problems(file, connection);
        List<SqlColumn> columns = new ArrayList<>();
        Map<String, String> unreadable = new HashMap<>();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("DESCRIBE SELECT * FROM " + from)) {
            while (rows.next()) {
                SqlColumn column = ParquetTypes.column(rows.getString(1), rows.getString(2));
                String problem = problems.get(columns.size());
                if (!problem.isEmpty()) {
                    unreadable.put(column.name(), problem);
                }
                columns.add(problem.isEmpty() ? column : SqlColumn.of(column.name(), column.type(), column.reading()));
            }
        }
        return new Described(new SqlTable(this, from, "file \"" + file.getFileName() + "\"", columns), unreadable);
    }

    /** Returns for each column how DuckDB would change its values without a word, or the empty string. */
    private List<String> problems(Path file, Connection connection) throws SQLException {
        String sql = "SELECT coalesce(num_children, 0), precision > " + Reading.MAX_DECIMAL_DIGITS
                + ", type = 'INT96' OR logical_type LIKE 'Time%isAdjustedToUTC=1%NANOS=Nano%' FROM parquet_schema("
                + literal(file) + ") OFFSET 1";
        List<String> problems = new ArrayList<>();
        try (Statement statement = connection.createStatement();
                ResultSet nodes = statement.executeQuery(sql)) {
            // The schema is a tree, listed parents first.
            for (long pending = 0; nodes.next(); pending += nodes.getLong(1) - 1) {
                if (pending == 0) {
                    problems.add("");
                    pending = 1;
                }
                if (nodes.getBoolean(2)) {
                    problems.set(
                            problems.size() - 1,
                            "has decimals of more than " + Reading.MAX_DECIMAL_DIGITS
                                    + " digits, which would be rounded");
                } else if (nodes.getBoolean(3) && !truncatesNanoseconds) {
                    problems.set(
                            problems.size() - 1,
                            "has times in nanoseconds; set the option nanoseconds to 'truncate' to read them to the microsecond");
                }
            }
        }
        return problems;
    }

    private <T> T connected(List<Path> files, Work<T> work) {
        Properties properties = new Properties();
        properties.putAll(SETTINGS);
        try (Connection connection = new DuckDBDriver().connect("jdbc:duckdb:", properties)) {
            ExtractedLibrary.unlink();
            Set<String> directories = new TreeSet<>();
            for (Path file : files) {
                directories.add(string(file.toRealPath().getParent() + "/"));
            }
            try (Statement statement = connection.createStatement()) {
                statement.execute("SET allowed_directories = [" + String.join(", ", directories)
                        + "]; SET enable_external_access = false;"
                        + " SET TimeZone = 'UTC'; SET lock_configuration = true");
            }
            return work.run(connection);
        } catch (IOException failure) {
            throw TextFile.explain(files.getFirst(), failure);
        } catch (SQLException failure) {
            String reason = String.valueOf(failure.getMessage())
                    .replaceFirst("(?s).*\nError: ", "")
                    .lines()
                    .findFirst()
                    .orElse("");
            throw new ConnectorException(ConnectorException.BAD_DATA, "cannot read Parquet: " + reason, null);
        }
    }

    /** DuckDB takes a name as a pattern. */
    private String literal(Path file) {
        try {
            return string(file.toRealPath().toString().replaceAll("[*?\\[]", "[$0]"));
        } catch (IOException failure) {
            throw TextFile.explain(file, failure);
        }
    }

    @Override
    public String byCodePoint(String column) {
        return column;
    }

    /** When a result is streamed, DuckDB's driver reports an error after the first chunk as the end of the rows. */
    @Override
    public boolean mayEndSilently() {
        return true;
    }
}
