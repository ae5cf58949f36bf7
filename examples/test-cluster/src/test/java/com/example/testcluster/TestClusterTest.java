package com.example.testcluster;

import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.neki.server.junit.ShardedCluster;
import io.netty.util.Version;
import java.sql.SQLException;
import java.util.Set;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TestClusterTest {
    @RegisterExtension
    static final ShardedCluster CLUSTER = ShardedCluster.ofShards(2).withSetup("""
            CREATE TABLE notes (id bigserial, author text NOT NULL, text text);
            SELECT __neki.shard_table('notes', 'author')""");

    @Test
    void numbersTheNotesOfAllAuthors(DataSource database) throws SQLException {
        Notes notes = new Notes(database);

        assertEquals(1, notes.add("kim", "Buy milk"));
        assertEquals(2, notes.add("omar", "Call Maja"));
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
