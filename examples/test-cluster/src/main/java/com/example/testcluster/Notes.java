package com.example.testcluster;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import javax.sql.DataSource;

/** The code under test, which knows nothing of shards. */
public record Notes(DataSource database) {
    /** Stores a note, and returns its id. */
    public long add(String author, String text) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement insert =
                        connection.prepareStatement("INSERT INTO notes (author, text) VALUES (?, ?) RETURNING id")) {
            insert.setString(1, author);
            insert.setString(2, text);
            ResultSet added = insert.executeQuery();
            added.next();
            return added.getLong("id");
        }
    }
}
