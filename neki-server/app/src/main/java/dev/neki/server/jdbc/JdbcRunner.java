package dev.neki.server.jdbc;

import static java.util.Objects.requireNonNullElse;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.catalog.SqlRunner;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Runs the catalog loader's SQL over JDBC. It throws {@link IllegalStateException} with the {@link SQLException} as its cause. */
public record JdbcRunner(Connection connection) implements SqlRunner {
    /**
     * Returns a runner for the command line's own scripts, which no default of the database or the role affects. It throws the
     * server's errors as {@link PostgresException}.
     */
    public static SqlRunner forAdministration(Connection connection) {
        SqlRunner runner = sql -> {
            try {
                return new JdbcRunner(connection).rows(sql);
            } catch (IllegalStateException failure) {
                throw failure.getCause() instanceof SQLException cause ? translate(cause) : failure;
            }
        };
        runner.rows("""
                SET ROLE NONE; SET search_path = pg_catalog, pg_temp; SET default_transaction_read_only = off; SET statement_timeout = 0;
                SET default_transaction_isolation = 'read committed'; SET standard_conforming_strings = on""");
        return runner;
    }

    /** Runs a COPY FROM STDIN with this data. It throws the server's errors as {@link PostgresException}. */
    public void copyIn(String copy, String data) {
        try {
            connection.unwrap(PGConnection.class).getCopyAPI().copyIn(copy, new StringReader(data));
        } catch (SQLException failure) {
            throw translate(failure);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static PostgresException translate(SQLException failure) {
        ServerErrorMessage reported = failure instanceof PSQLException own ? own.getServerErrorMessage() : null;
        Diagnostic error = Diagnostic.error(
                requireNonNullElse(failure.getSQLState(), SqlState.INTERNAL_ERROR),
                String.valueOf(reported == null ? failure.getMessage() : reported.getMessage()));
        return (reported == null || reported.getHint() == null ? error : error.withHint(reported.getHint()))
                .toException();
    }

    @Override
    public List<List<@Nullable String>> rows(String sql) {
        List<List<@Nullable String>> rows = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            for (boolean hasRows = statement.execute(sql);
                    hasRows || statement.getUpdateCount() >= 0;
                    hasRows = statement.getMoreResults()) {
                if (hasRows) {
                    read(statement.getResultSet(), rows);
                }
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
        return rows;
    }

    private static void read(ResultSet result, List<List<@Nullable String>> rows) throws SQLException {
        while (result.next()) {
            List<@Nullable String> row = new ArrayList<>();
            for (int field = 1; field <= result.getMetaData().getColumnCount(); field++) {
                row.add(result.getString(field));
            }
            rows.add(row);
        }
    }
}
