package dev.neki.server.connectors.file;

import dev.neki.server.connectors.sql.Reading;
import dev.neki.server.connectors.sql.SqlColumn;
import dev.neki.sidecar.connector.Datum;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Maps the types that DuckDB gives to Parquet's columns. */
final class ParquetTypes {
    private static final Pattern DECIMAL = Pattern.compile("DECIMAL\\((\\d+),(\\d+)\\)");
    private static final String DAYS = counted("%1$s - DATE '1970-01-01'", Integer.MAX_VALUE, Integer.MIN_VALUE);
    private static final String MICROS = counted("epoch_us(%1$s)", Long.MAX_VALUE, Long.MIN_VALUE);

    private ParquetTypes() {}

    static SqlColumn column(String name, String type) {
        Matcher decimal = DECIMAL.matcher(type);
        if (decimal.matches()) {
            return SqlColumn.decimal(name, Integer.parseInt(decimal.group(1)), Integer.parseInt(decimal.group(2)));
        }
        return switch (type) {
            case "BOOLEAN" -> SqlColumn.of(name, "boolean", Reading.BOOLEAN).comparing(Datum.Truth.class);
            case "TINYINT", "UTINYINT", "SMALLINT" ->
                SqlColumn.integer(name, "smallint").selecting("%1$s::BIGINT");
            case "USMALLINT", "INTEGER" -> SqlColumn.integer(name, "integer").selecting("%1$s::BIGINT");
            case "UINTEGER", "BIGINT" -> SqlColumn.integer(name, "bigint").selecting("%1$s::BIGINT");
            case "UBIGINT" -> SqlColumn.unsigned(name).selecting("%1$s::DECIMAL(20,0)");
            case "FLOAT" -> SqlColumn.of(name, "real", Reading.REAL);
            // Parquet's statistics leave NaN out, so a filter on doubles could pass over row groups that have one.
            case "DOUBLE" -> SqlColumn.of(name, "double precision", Reading.DOUBLE);
            case "VARCHAR" ->
                SqlColumn.of(name, "text", Reading.TEXT)
                        .comparing(Datum.Text.class)
                        .withPlainEquality(false);
            case "BLOB" -> SqlColumn.of(name, "bytea", Reading.BINARY);
            case "DATE" ->
                SqlColumn.of(name, "date", Reading.DAYS).selecting(DAYS).comparing(Datum.Day.class);
            case "TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_S" ->
                SqlColumn.of(name, "timestamp", Reading.MICROS)
                        .selecting(MICROS)
                        .comparing(Datum.Naive.class);
            case "TIMESTAMP WITH TIME ZONE" ->
                SqlColumn.of(name, "timestamptz", Reading.ZONED_MICROS)
                        .selecting(MICROS)
                        .comparing(Datum.Zoned.class);
            case "TIMESTAMP_NS" -> printed(name, "timestamp");
            case "TIME", "TIME_NS" -> printed(name, "time");
            case "TIME WITH TIME ZONE" -> printed(name, "timetz");
            case "INTERVAL" -> printed(name, "interval");
            case "UUID" -> printed(name, "uuid").comparing(Datum.Uuid.class);
            case "JSON" -> printed(name, "json");
            default ->
                type.endsWith("]") || type.endsWith(")")
                        ? printed(name, "jsonb").selecting("to_json(%1$s)::VARCHAR")
                        : printed(name, "text");
        };
    }

    private static SqlColumn printed(String name, String type) {
        return SqlColumn.of(name, type, Reading.TEXT).selecting("%1$s::VARCHAR");
    }

    private static String counted(String count, long infinity, long negativeInfinity) {
        return "(CASE WHEN isfinite(%1$s) THEN " + count + " WHEN %1$s > '1970-01-01' THEN " + infinity
                + " WHEN isinf(%1$s) THEN '" + negativeInfinity + "'::BIGINT END)::BIGINT";
    }
}
