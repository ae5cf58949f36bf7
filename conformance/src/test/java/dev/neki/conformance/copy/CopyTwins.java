package dev.neki.conformance.copy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.eval.ByteSink;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.Values;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** New databases on a router and on a plain Postgres, which get the same COPY statements and must answer alike. */
final class CopyTwins implements AutoCloseable {
    private final SharedCluster cluster;
    private final Endpoint endpoint;
    final WireClient router;
    final WireClient postgres = WireClient.connect(SharedPostgres.freshDatabase());

    CopyTwins(SharedCluster cluster) {
        this.cluster = cluster;
        this.endpoint = cluster.freshDatabase();
        this.router = WireClient.connect(endpoint);
    }

    Endpoint endpoint() {
        return endpoint;
    }

    void execute(String... statements) {
        for (String sql : statements) {
            postgres.query(sql).orThrow();
            router.query(sql).orThrow();
        }
    }

    /** Makes a table that is sharded by these columns; with none, by its primary key or at random. */
    void sharded(String table, String definition, String... key) {
        execute("CREATE TABLE " + table + " " + definition);
        String columns = Arrays.stream(key).map(column -> ", '" + column + "'").collect(Collectors.joining());
        router.query("SELECT __neki.shard_table('" + table + "'" + columns + ")")
                .orThrow();
    }

    void reference(String table, String definition) {
        execute("CREATE TABLE " + table + " " + definition);
        router.query("SELECT __neki.reference_table('" + table + "')").orThrow();
    }

    List<String> same(String sql) {
        return same(sql, "");
    }

    List<String> same(String sql, String data) {
        return same(sql, data.getBytes(UTF_8));
    }

    /** Compares every message of the replies, the rows in any order, and returns the router's. */
    List<String> same(String sql, byte[] data) {
        List<String> expected = transcript(postgres, sql, data);
        assertThat(transcript(router, sql, data))
                .as(() -> sql + " with " + shown(Arrays.copyOf(data, Math.min(data.length, 400))))
                .isEqualTo(expected);
        return expected;
    }

    /** Loads data into an emptied table, and compares the replies and then the table. */
    List<String> load(String table, String rest, String data) {
        return load(table, rest, data.getBytes(UTF_8));
    }

    List<String> load(String table, String rest, byte[] data) {
        execute("DELETE FROM " + table);
        List<String> reply = same("COPY " + table + " " + rest, data);
        same("SELECT * FROM " + table + " -- after " + rest + " with "
                + shown(Arrays.copyOf(data, Math.min(data.length, 400))));
        return reply;
    }

    /** Returns what Postgres writes for a COPY TO. */
    byte[] output(String sql) {
        ByteSink data = new ByteSink();
        postgres.query(sql).orThrow().rows().forEach(row -> data.put(requireNonNull(row.bytes(0))));
        return data.toArray();
    }

    /** Checks on the shards themselves that each row is where its stored key belongs. */
    void assertPlaced(String table, KeyType... types) {
        String json = Sql.value(router, "SELECT __neki.get_data_topology()");
        Placement.Sharded placement = (Placement.Sharded)
                Topology.fromJson(requireNonNull(json)).placement(endpoint.database(), "public", table);
        String keys = "SELECT " + String.join(", ", placement.columns()) + " FROM " + table;
        onShards(keys, true)
                .forEach((shard, rows) -> rows.forEach(row -> {
                    List<KeyValue> key = new ArrayList<>();
                    for (KeyType type : types) {
                        byte[] value = row.bytes(key.size());
                        key.add(value == null ? KeyValue.NULL : type.fromBinary(value));
                    }
                    assertThat(placement.shardOf(key)).as("%s %s", table, key).isEqualTo(shard);
                }));
    }

    Map<ShardId, List<Values>> onShards(String sql, boolean binary) {
        Map<ShardId, List<Values>> rows = new TreeMap<>();
        cluster.cluster().shards().forEach((shard, server) -> {
            try (WireClient direct = WireClient.connect(server.endpoint().withDatabase(endpoint.database()))) {
                rows.put(
                        shard,
                        direct.run(new Request.Extended(sql, Values.NONE, binary))
                                .orThrow()
                                .rows());
            }
        });
        return rows;
    }

    static List<String> transcript(WireClient client, String sql, byte[] data) {
        client.send(new FrontendMessage.Query(sql));
        List<String> messages = new ArrayList<>();
        List<String> rows = new ArrayList<>();
        while (true) {
            switch (client.read()) {
                case BackendMessage.CopyInResponse start -> {
                    messages.add(start.toString());
                    send(client, data);
                }
                case BackendMessage.CopyOutResponse start -> messages.add(start.toString());
                case BackendMessage.CopyData line -> addOutput(line.data().array(), messages, rows);
                case BackendMessage.DataRow row ->
                    rows.add(IntStream.range(0, row.values().size())
                            .mapToObj(field -> shown(row.values().bytes(field)))
                            .collect(Collectors.joining("|")));
                case BackendMessage.CommandComplete complete -> messages.add(complete.tag());
                case BackendMessage.NoticeResponse notice -> messages.add(shown(notice.diagnostic()));
                case BackendMessage.ErrorResponse error -> messages.add(shown(error.diagnostic()));
                case BackendMessage.ReadyForQuery ready -> {
                    rows.stream().sorted().forEach(messages::add);
                    return messages;
                }
                default -> {}
            }
        }
    }

    /** The binary header shares a message with whichever row comes first. */
    private static void addOutput(byte[] data, List<String> messages, List<String> rows) {
        int header = new String(data, ISO_8859_1).startsWith("PGCOPY\n") ? 19 : 0;
        if (header > 0) {
            messages.add(shown(Arrays.copyOf(data, header)));
        }
        rows.add(shown(Arrays.copyOfRange(data, header, data.length)));
    }

    private static void send(WireClient client, byte[] data) {
        int piece = data.length < 10_000 ? 7 : 8191;
        List<FrontendMessage> messages = new ArrayList<>();
        for (int start = 0; start < data.length; start += piece) {
            messages.add(new FrontendMessage.CopyData(
                    Bytes.wrap(Arrays.copyOfRange(data, start, Math.min(data.length, start + piece)))));
        }
        messages.add(FrontendMessage.CopyDone.INSTANCE);
        client.send(messages.toArray(FrontendMessage[]::new));
    }

    private static String shown(Diagnostic diagnostic) {
        // The router's own errors give the line's number, and do not quote the line.
        String where = Objects.requireNonNullElse(diagnostic.field(Diagnostic.Field.WHERE), "");
        return diagnostic.sqlState() + " " + diagnostic.message() + " @ "
                + (diagnostic.sqlState().equals("22P04") || diagnostic.message().contains("REJECT_LIMIT")
                        ? where.replaceFirst("(?s): \".*", "")
                        : where);
    }

    private static String shown(byte @Nullable [] value) {
        return value == null
                ? "null"
                : new String(value, ISO_8859_1)
                        .chars()
                        .mapToObj(
                                next -> next < ' ' || next > '~' ? "<%02x>".formatted(next) : Character.toString(next))
                        .collect(Collectors.joining());
    }

    @Override
    public void close() {
        router.close();
        postgres.close();
    }
}
