package dev.neki.server.demo;

import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Asks the shards themselves how many queries on the shop's tables they ran, so the figures are not the router's word. */
final class ShardMeter {
    static final Map<String, String> SETTINGS =
            Map.of("shared_preload_libraries", "pg_stat_statements", "pg_stat_statements.track_utility", "off");

    record Reading(long requests, long rows) {}

    private final List<Endpoint> shards;

    /** Installs the extension outside the shop's database; its view covers the whole server. */
    ShardMeter(Collection<EmbeddedPostgres> servers) throws SQLException {
        shards = servers.stream()
                .map(server -> server.endpoint().withDatabase("template1"))
                .toList();
        onEach("CREATE EXTENSION pg_stat_statements");
    }

    void reset() throws SQLException {
        onEach("SELECT public.pg_stat_statements_reset()");
    }

    Reading read() throws SQLException {
        long requests = 0;
        long rows = 0;
        for (Endpoint shard : shards) {
            try (Connection connection = shard.connect();
                    Statement statement = connection.createStatement();
                    ResultSet sums = statement.executeQuery(
                            "SELECT sum(calls), sum(rows) FROM public.pg_stat_statements WHERE query ~ 'customers|orders'")) {
                sums.next();
                requests += sums.getLong(1);
                rows += sums.getLong(2);
            }
        }
        return new Reading(requests, rows);
    }

    private void onEach(String sql) throws SQLException {
        for (Endpoint shard : shards) {
            try (Connection connection = shard.connect();
                    Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        }
    }
}
