package dev.neki.conformance.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.planner.analysis.Analyzer;
import dev.neki.server.jdbc.Catalogs;
import dev.neki.server.junit.ShardedCluster;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The JUnit extension, used as the manual shows it. */
class ShardedClusterTest {
    @RegisterExtension
    static final ShardedCluster CLUSTER = ShardedCluster.ofShards(2).withSetup("""
            \\restrict key
            \\set ON_ERROR_STOP on
            CREATE TABLE customers (id bigint PRIMARY KEY, name text);
            SELECT __neki.shard_table('customers', 'id');
            COPY customers FROM stdin;
            1\tAda
            \\.
            INSERT INTO customers SELECT n, 'customer ' || n FROM generate_series(2, 100) n""");

    @Test
    void spreadsRowsOverTheShards(DataSource shop) throws SQLException {
        assertThat(customers(shop)).isEqualTo(100);
        assertThat(customers(CLUSTER.shard("shard1")))
                .isPositive()
                .isEqualTo(100 - customers(CLUSTER.shard("shard2")))
                .isLessThan(100);
    }

    @Test
    void givesItsCatalogThroughTheRouter(DataSource shop) throws SQLException {
        try (Connection connection = shop.getConnection()) {
            assertThat(Analyzer.of(Catalogs.fromConnection(connection))
                            .analyze("DELETE FROM customers WHERE id = $1")
                            .parameters())
                    .containsExactly("bigint");
        }
    }

    private static int customers(DataSource source) throws SQLException {
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM customers")) {
            count.next();
            return count.getInt(1);
        }
    }
}
