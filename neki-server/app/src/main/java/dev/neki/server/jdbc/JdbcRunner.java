package dev.neki.server.jdbc;

import dev.neki.server.engine.catalog.SqlRunner;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the catalog loader's SQL over JDBC. It throws {@link IllegalStateException} with the {@link SQLException} as its cause. */
public record JdbcRunner(Connection connection) implements SqlRunner {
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
