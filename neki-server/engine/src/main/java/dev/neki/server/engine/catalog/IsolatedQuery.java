package dev.neki.server.engine.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * Shields one of our queries from the settings of the connection that it borrows, which may be inside a client's
 * transaction. The settings are saved, fixed and put back, and all changes are local to the transaction.
 */
final class IsolatedQuery {
    /** The settings that decide how names resolve and how Postgres prints constants, and that JIT would only slow. */
    private static final Map<String, String> FIXED = Map.of(
            "search_path", "pg_catalog, pg_temp",
            "DateStyle", "ISO",
            "IntervalStyle", "postgres",
            "extra_float_digits", "1",
            "standard_conforming_strings", "on",
            "quote_all_identifiers", "off",
            "jit", "off");

    private IsolatedQuery() {}

    /** Returns the text of a resource of this package. */
    static String resource(String name) {
        try (InputStream query = Objects.requireNonNull(IsolatedQuery.class.getResourceAsStream(name))) {
            return new String(query.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns a query between statements that return no rows. */
    static String of(String query) {
        return of(List.of(RecurringStatement.of(query)), Map.of()).stream()
                .map(RecurringStatement::sql)
                .collect(Collectors.joining(";\n"));
    }

    /** Does the same for several queries, and fixes some more settings. */
    static List<RecurringStatement> of(List<RecurringStatement> queries, Map<String, String> more) {
        Map<String, String> settings = new TreeMap<>(FIXED);
        settings.putAll(more);
        List<RecurringStatement> statements = new ArrayList<>();
        statements.add(assign(
                settings, (name, value) -> "'neki_saved." + name + "', pg_catalog.current_setting('" + name + "')"));
        statements.add(assign(settings, (name, value) -> "'" + name + "', '" + value + "'"));
        statements.addAll(queries);
        statements.add(assign(
                settings, (name, value) -> "'" + name + "', pg_catalog.current_setting('neki_saved." + name + "')"));
        return List.copyOf(statements);
    }

    private static RecurringStatement assign(
            Map<String, String> settings, BiFunction<String, String, String> arguments) {
        return RecurringStatement.of(settings.entrySet().stream()
                .map(setting -> "pg_catalog.set_config(" + arguments.apply(setting.getKey(), setting.getValue())
                        + ", true) IS NULL")
                .collect(Collectors.joining(" OR ", "SELECT WHERE ", "")));
    }
}
