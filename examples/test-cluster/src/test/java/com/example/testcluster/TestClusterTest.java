package com.example.testcluster;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.util.Version;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TestClusterTest {
    @Test
    void shardsATable() throws SQLException {
        try (TestCluster cluster = new TestCluster();
                Connection connection = cluster.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE notes (id int PRIMARY KEY)");
            statement.execute("SELECT __neki.shard_table('notes')");
            statement.execute("INSERT INTO notes SELECT generate_series(1, 100)");

            ResultSet sum = statement.executeQuery("SELECT sum(id) FROM notes");
            assertTrue(sum.next());
            assertEquals(5050, sum.getInt(1));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"org.duckdb.DuckDBDriver", "org.mariadb.jdbc.Driver", "redis.clients.jedis.Jedis"})
    void hasNoDriver(String name) {
        assertThrows(ClassNotFoundException.class, () -> Class.forName(name));
    }

    @Test
    void hasOneVersionOfNetty() {
        Set<String> versions = Version.identify().values().stream()
                .map(Version::artifactVersion)
                .collect(toSet());

        assertEquals(1, versions.size(), Version.identify().toString());
    }
}
