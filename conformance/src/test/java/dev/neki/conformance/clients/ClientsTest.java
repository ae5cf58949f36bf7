package dev.neki.conformance.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Shop;
import dev.neki.server.embedded.Endpoint;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real clients, over TLS with SCRAM bound to the channel, on both transports. */
class ClientsTest {
    private static final String LIBPQ_TLS = "?sslmode=require&channel_binding=require";

    @ParameterizedTest
    @EnumSource(names = {"BY_ID", "BY_ID_TCP"})
    void psqlDescribesAndJoins(SharedCluster cluster) {
        assumeTrue(Program.exists("psql"), "psql is not installed");
        Program expected = psql(Shop.load(SharedPostgres.freshDatabase()).url());

        assertThat(expected.status()).isZero();
        assertThat(psql(cluster.freshShop().url() + LIBPQ_TLS)).isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource(names = {"BY_ID", "BY_ID_TCP"})
    void pgbenchLoadsAndKeepsItsBalancesInEveryMode(SharedCluster cluster) {
        assumeTrue(Program.exists("pgbench"), "pgbench is not installed");
        String url = cluster.router().url() + LIBPQ_TLS;
        Program load = Program.run("pgbench", "--initialize", url);
        assertThat(load.status()).as(load.output()).isZero();
        for (String mode : List.of("simple", "extended", "prepared")) {
            assertThat(Program.run("pgbench", "-n", "-M", mode, "-c", "4", "-t", "15", url)
                            .output())
                    .contains("actually processed: 60/60");
        }
        String totals = """
                SELECT (SELECT count(*) FROM pgbench_accounts), count(*),
                    sum(delta) = (SELECT sum(abalance) FROM pgbench_accounts),
                    sum(delta) = (SELECT sum(tbalance) FROM pgbench_tellers),
                    sum(delta) = (SELECT sum(bbalance) FROM pgbench_branches)
                FROM pgbench_history""";
        assertThat(Program.run("psql", "-XAtc", totals, url).output()).isEqualTo("100000|180|t|t|t\n");
    }

    @ParameterizedTest
    @EnumSource(names = {"BY_ID", "BY_ID_TCP"})
    void pgjdbcPreparesAndFetchesInPieces(SharedCluster cluster) throws SQLException {
        List<String> expected = ordersOfCustomers(Shop.load(SharedPostgres.freshDatabase()));
        Endpoint router = cluster.freshShop();

        assertThat(ordersOfCustomers(router, "sslmode=require", "channelBinding=require"))
                .isEqualTo(expected);
        assertThat(ordersOfCustomers(router, "sslmode=require", "sslNegotiation=direct", "protocolVersion=3.2"))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @EnumSource(names = {"BY_ID", "BY_ID_TCP"})
    void pgjdbcCancelsAQueryOnEveryShard(SharedCluster cluster) throws SQLException {
        try (Connection connection = cluster.freshShop().connect("sslmode=require");
                Statement statement = connection.createStatement()) {
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute("SELECT pg_sleep(600) FROM customers"))
                    .isInstanceOfSatisfying(
                            SQLException.class,
                            error -> assertThat(error.getSQLState()).isEqualTo("57014"));
            statement.setQueryTimeout(0);
            assertThat(statement.execute("SELECT count(*) FROM customers")).isTrue();
        }
    }

    private static Program psql(String url) {
        return Program.run(
                "psql",
                "-X",
                "--set=ON_ERROR_STOP=1",
                "--command=\\dt",
                "--command=\\d",
                "--command=\\d orders",
                "--command=SELECT c.name, o.total FROM customers c JOIN orders o ON o.customer_id = c.id ORDER BY o.id",
                url);
    }

    /** Runs often enough for the driver to switch to a named statement and binary results. */
    private static List<String> ordersOfCustomers(Endpoint endpoint, String... options) throws SQLException {
        List<String> found = new ArrayList<>();
        try (Connection connection = endpoint.connect(options);
                PreparedStatement query = connection.prepareStatement(
                        "SELECT c.name, o.total, o.created_at FROM customers c JOIN orders o ON o.customer_id = c.id"
                                + " WHERE c.id = ? ORDER BY o.id")) {
            connection.setAutoCommit(false);
            query.setFetchSize(3);
            for (long customer = 1; customer <= 12; customer++) {
                query.setLong(1, customer);
                try (ResultSet rows = query.executeQuery()) {
                    while (rows.next()) {
                        found.add(rows.getString(1) + " " + rows.getBigDecimal(2) + " " + rows.getTimestamp(3));
                    }
                }
            }
            connection.commit();
        }
        return found;
    }
}
