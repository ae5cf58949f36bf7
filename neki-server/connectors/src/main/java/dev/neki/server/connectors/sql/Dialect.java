package dev.neki.server.connectors.sql;

/** How a source spells names, values and tests. The defaults are standard SQL. */
public interface Dialect {
    default String identifier(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    default String string(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** Returns a column's text as an operand that compares by code point. */
    String byCodePoint(String column);

    default String isNull(String column) {
        return column + " IS NULL";
    }

    /**
     * Whether the driver can end a result early without an error. Scans then ask for a last row that marks the end, so
     * the source must keep the order of UNION ALL.
     */
    default boolean mayEndSilently() {
        return false;
    }

    /** Returns a double, given as Java prints it. */
    default String approximate(String number) {
        return "CAST('" + number + "' AS DOUBLE PRECISION)";
    }

    /** Returns a timestamp with a time zone, given as the time in UTC. */
    default String zoned(String utc) {
        return "TIMESTAMPTZ '" + utc + "+00'";
    }
}
