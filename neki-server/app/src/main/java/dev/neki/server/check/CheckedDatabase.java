package dev.neki.server.check;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.catalog.StatisticsLoader;
import dev.neki.server.jdbc.Catalogs;
import dev.neki.server.jdbc.JdbcRunner;
import dev.neki.server.workflows.advice.ColumnValues;
import dev.neki.server.workflows.advice.RecordedStatement;
import dev.neki.server.workflows.advice.Survey;
import dev.neki.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the catalog and the statistics of a plain Postgres or a router, and no row of any table. All happens in one read-only
 * transaction with local settings, so nothing is left behind, not even on a pooler's connection. A failure of the connection is
 * an {@link IllegalStateException} with the {@link SQLException} as its cause.
 */
public final class CheckedDatabase {
    /** Only this many statements are read, the most often called first. It is what Postgres keeps by default. */
    private static final int MAX_STATEMENTS = 5000;

    private static final String OF_POSTGRES = """
            SELECT query, pg_get_userbyid(userid), sum(calls), sum(total_exec_time) FROM %s
            WHERE toplevel AND query IS NOT NULL AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
            GROUP BY 1, 2 ORDER BY 3 DESC, 1 LIMIT\s""" + MAX_STATEMENTS;
    private static final String OF_ROUTER =
            "SELECT query, role, calls + errors, total_ms FROM __neki.statements WHERE database = current_database()";
    private static final String HIDDEN = "<insufficient privilege>";

    /**
     * The extension's schema, and its owner if that is neither a superuser nor the login. A schema's owner can rename it at
     * any moment, and have a view of its own read by the former name.
     */
    private static final String SCHEMA_OF_STATEMENTS = """
            SELECT nspname, CASE WHEN NOT rolsuper AND rolname <> session_user THEN rolname END
            FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace JOIN pg_database ON datname = current_database()
            JOIN pg_roles r ON r.oid = CASE nspowner WHEN 'pg_database_owner'::regrole::oid THEN datdba ELSE nspowner END
            WHERE extname = 'pg_stat_statements'""";

    private final Connection connection;
    private final SqlRunner sql;
    private final Catalog catalog;
    private final String role;
    private final List<String> searchPath;
    private final boolean isRouter;
    private final List<String> gaps = new ArrayList<>();

    /** Begins the transaction, and reads the catalog. */
    public CheckedDatabase(Connection connection) throws SQLException {
        this.connection = connection;
        this.sql = new JdbcRunner(connection);
        connection.setAutoCommit(false);
        connection.setReadOnly(true);
        role = value("SELECT current_user");
        List<String> ownPath = sql.values("SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))");
        // Postgres locks a table to print its checks and views, and a migration may hold that lock.
        sql.rows(
                "SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL lock_timeout = '30s'; SET LOCAL datestyle = ISO");
        isRouter = value("SELECT current_setting('__neki.fanout', true) IS NOT NULL")
                .equals("t");
        Catalog plain = Catalogs.fromConnection(connection);
        catalog = plain.withStatistics(StatisticsLoader.loadWhole(plain, sql));
        // Statistics do not say under which path a statement has run, so a name is looked for everywhere.
        searchPath = Stream.concat(
                        ownPath.stream(),
                        catalog.userObjects().schemas().stream()
                                .map(PgSchema::name)
                                .filter(name -> !name.equals(Placements.INTERNAL_SCHEMA) && !name.startsWith("pg_"))
                                .sorted())
                .distinct()
                .toList();
        if (!isRouter && catalog.schema(Placements.INTERNAL_SCHEMA).isPresent()) {
            gaps.add(
                    "This server is a shard, and its figures may be only a part of the cluster's. Check a router instead.");
        }
    }

    public String role() {
        return role;
    }

    /** Returns the topology in use, if this is a router. */
    public Optional<Topology> topology() {
        return isRouter ? Optional.of(Topology.fromJson(value("SELECT __neki.get_data_topology()"))) : Optional.empty();
    }

    /** Returns what could not be read so far, as sentences that say what to do about it. */
    public List<String> gaps() {
        return List.copyOf(gaps);
    }

    /** Returns the statements that a router has seen, or else those of {@code pg_stat_statements}. */
    public List<RecordedStatement> recordedStatements() throws SQLException {
        List<RecordedStatement> all = statementRows().stream()
                .map(row -> new RecordedStatement(
                        requireNonNull(row.get(0)),
                        requireNonNull(row.get(1)),
                        Long.parseLong(requireNonNull(row.get(2))),
                        Double.parseDouble(requireNonNull(row.get(3)))))
                .toList();
        if (!all.isEmpty() && !catalog.hasPrivilegesOf(role, "pg_read_all_stats")) {
            gaps.add("Other roles' statements are hidden from " + role + ". GRANT pg_read_all_stats shows them.");
        }
        return all.stream()
                .filter(statement -> !statement.sql().equals(HIDDEN))
                .map(statement -> catalog.role(statement.role()).isPresent()
                        ? statement
                        : new RecordedStatement(statement.sql(), role, statement.calls(), statement.millis()))
                .toList();
    }

    private List<List<@Nullable String>> statementRows() throws SQLException {
        if (isRouter) {
            return sql.rows(OF_ROUTER);
        }
        List<List<@Nullable String>> schemas = sql.rows(SCHEMA_OF_STATEMENTS);
        if (schemas.isEmpty()) {
            gaps.add("No statements were read. Install pg_stat_statements, or give a file with --statements.");
            return List.of();
        }
        String schema = requireNonNull(schemas.getFirst().getFirst());
        String untrusted = schemas.getFirst().getLast();
        if (untrusted != null) {
            gaps.add(
                    ("No statements were read, since %1$s owns the schema of pg_stat_statements and could put its own code in that"
                                    + " view's place. Log in as %1$s, move the extension to a superuser's schema, or give a file with --statements.")
                            .formatted(untrusted));
            return List.of();
        }
        Savepoint before = connection.setSavepoint();
        try {
            return sql.rows(OF_POSTGRES.formatted(TypeNames.qualified(schema, "pg_stat_statements")));
        } catch (IllegalStateException failure) {
            // The library may not be loaded, or the view may be old or closed to this role.
            connection.rollback(before);
            gaps.add("No statements were read from pg_stat_statements (%s). Give a file with --statements."
                    .formatted(String.valueOf(requireNonNull(failure.getCause()).getMessage())
                            .lines()
                            .findFirst()
                            .orElse("")));
            return List.of();
        }
    }

    /** Returns the survey, which reads the statistics of columns when it needs them. */
    public Survey survey(List<RecordedStatement> statements) {
        Map<String, Integer> eventTriggers = new HashMap<>();
        sql.rows("""
                SELECT evtname, evtfoid::oid FROM pg_event_trigger JOIN pg_proc p ON p.oid = evtfoid JOIN pg_language l ON l.oid = prolang
                WHERE evtenabled <> 'D' AND NOT (lanname = 'plpgsql' AND evtevent IN ('sql_drop', 'ddl_command_end'))""")
                .forEach(row -> eventTriggers.put(
                        requireNonNull(row.getFirst()), Integer.parseUnsignedInt(requireNonNull(row.getLast()))));
        return new Survey(catalog, role, searchPath, statements, ColumnValues.readBy(sql), eventTriggers);
    }

    private String value(String query) {
        return sql.values(query).getFirst();
    }
}
