package dev.neki.server.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.neki.server.demo.RowTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Prints a running cluster's servers and tables. */
@Command(name = "status", description = "Shows shards, roles, lag, pools, rows and skew.")
@SuppressWarnings("NullAway.Init") // Picocli fills the mixin in.
final class StatusCommand implements Callable<Integer> {
    /** Any shard can answer these, since they call no function. */
    private static final String TABLES =
            "SELECT schema_name, table_name, rows, skew, rows_per_shard FROM __neki.skew ORDER BY 1, 2";

    private static final String SERVERS = """
            SELECT shard_uid, spare, server, role, synchronous, timeline, lag_seconds, pool_in_use, pool_size, pool_waiting, problem
            FROM __neki.servers ORDER BY role <> 'primary', server""";

    /** Puts shard10 after shard9. */
    private static final Comparator<String> BY_NUMBER =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    @Mixin
    RouterAccess router;

    private final Map<String, Long> rowsOfShards = new HashMap<>();

    @Override
    public Integer call() throws SQLException, JsonProcessingException {
        try (Connection connection = router.connect();
                Statement statement = connection.createStatement()) {
            String tables = tables(statement.executeQuery(TABLES));
            System.out.println(servers(statement.executeQuery(SERVERS)) + "\n\n" + tables);
        }
        return 0;
    }

    private String tables(ResultSet table) throws SQLException, JsonProcessingException {
        List<List<String>> lines = new ArrayList<>();
        ObjectReader counts = new ObjectMapper().readerForMapOf(Long.class);
        while (table.next()) {
            Map<String, Long> perShard = counts.readValue(table.getString("rows_per_shard"));
            perShard.forEach((shard, rows) -> rowsOfShards.merge(shard, rows, Long::sum));
            lines.add(List.of(
                    table.getString("schema_name") + "." + table.getString("table_name"),
                    text(table, "rows"),
                    text(table, "skew"),
                    perShard.entrySet().stream()
                            .map(shard -> shard.getKey() + ": " + shard.getValue())
                            .collect(Collectors.joining(", "))));
        }
        return format(List.of("table", "rows", "skew", "rows per shard"), lines);
    }

    private String servers(ResultSet server) throws SQLException {
        Map<String, List<List<String>>> byShard = new TreeMap<>(BY_NUMBER);
        while (server.next()) {
            String shard = server.getString("shard_uid");
            String role = server.getString("role");
            byShard.computeIfAbsent(shard, absent -> new ArrayList<>())
                    .add(List.of(
                            shard + (server.getBoolean("spare") ? " (spare)" : ""),
                            server.getString("server"),
                            role + (server.getBoolean("synchronous") ? ", synchronous" : ""),
                            text(server, "timeline"),
                            text(server, "lag_seconds").isEmpty()
                                    ? ""
                                    : String.format(Locale.ROOT, "%.1f s", server.getDouble("lag_seconds")),
                            text(server, "pool_size").isEmpty()
                                    ? ""
                                    : text(server, "pool_in_use") + "/" + text(server, "pool_size"),
                            text(server, "pool_waiting"),
                            role.equals("primary")
                                    ? rowsOfShards.getOrDefault(shard, 0L).toString()
                                    : "",
                            text(server, "problem")));
        }
        return format(
                List.of("shard", "server", "role", "timeline", "lag", "pool", "waiting", "rows", "problem"),
                byShard.values().stream().flatMap(List::stream).toList());
    }

    private static String text(ResultSet row, String column) throws SQLException {
        return Objects.toString(row.getString(column), "");
    }

    private static String format(List<String> names, List<List<String>> lines) {
        return new RowTable(Stream.concat(Stream.of(names), lines.stream()).toList(), lines.size()).format();
    }
}
