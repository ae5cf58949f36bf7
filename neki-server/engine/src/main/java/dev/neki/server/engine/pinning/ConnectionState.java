package dev.neki.server.engine.pinning;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.neki.parser.ast.Quoting;
import dev.neki.server.coordinator.call.ShardResult;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a connection says of its own session.
 *
 * @param settings the ones asked for and all that the session has set, by lower-case name
 * @param computedNames those that {@code __neki.setting_name} has noted in this transaction
 * @param holds whether it has advisory locks, or cursors or prepared statements that code has made
 * @param temporary whether it has temporary objects
 * @param listens whether it listens on any channel
 * @param backend its process id
 */
record ConnectionState(
        Map<String, String> settings,
        List<String> computedNames,
        boolean holds,
        boolean temporary,
        boolean listens,
        int backend) {
    /** Returns the query. Its rows are names and values, and those with a space in the name are not settings. */
    static String query(Set<String> names) {
        return """
                SELECT n, pg_catalog.current_setting(n, true) FROM pg_catalog.unnest(ARRAY[%s]::pg_catalog.text[]) AS n
                UNION ALL SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.pg_settings
                  WHERE source OPERATOR(pg_catalog.=) 'session'
                UNION ALL SELECT 'it holds', (EXISTS (SELECT FROM pg_catalog.pg_cursors WHERE is_holdable)
                  OR EXISTS (SELECT FROM pg_catalog.pg_prepared_statements WHERE from_sql)
                  OR EXISTS (SELECT FROM pg_catalog.pg_locks WHERE locktype OPERATOR(pg_catalog.=) 'advisory'
                    AND pid OPERATOR(pg_catalog.=) pg_catalog.pg_backend_pid()))::pg_catalog.text
                UNION ALL SELECT 'has temporary', EXISTS (SELECT FROM pg_catalog.pg_depend
                  WHERE refclassid OPERATOR(pg_catalog.=) 'pg_catalog.pg_namespace'::pg_catalog.regclass::pg_catalog.oid
                    AND refobjid OPERATOR(pg_catalog.=) pg_catalog.pg_my_temp_schema())::pg_catalog.text
                UNION ALL SELECT 'computed names', pg_catalog.current_setting('__neki.setting_names', true)
                UNION ALL SELECT 'it listens', EXISTS (SELECT FROM pg_catalog.pg_listening_channels())::pg_catalog.text
                UNION ALL SELECT 'its backend', pg_catalog.pg_backend_pid()::pg_catalog.text""".formatted(names.stream().map(Quoting::string).collect(joining(", ")));
    }

    /** Reads the query's result. */
    static ConnectionState of(ShardResult result) {
        Map<String, String> values = new HashMap<>();
        for (List<@Nullable String> row : result.text()) {
            String value = row.get(1);
            if (value != null) {
                values.put(requireNonNull(row.get(0)).toLowerCase(Locale.ROOT), value);
            }
        }
        String computed =
                requireNonNullElse(values.remove("computed names"), "").toLowerCase(Locale.ROOT);
        return new ConnectionState(
                values,
                Splitter.on(' ').omitEmptyStrings().splitToList(computed),
                Boolean.parseBoolean(values.remove("it holds")),
                Boolean.parseBoolean(values.remove("has temporary")),
                Boolean.parseBoolean(values.remove("it listens")),
                Integer.parseInt(requireNonNull(values.remove("its backend"))));
    }
}
