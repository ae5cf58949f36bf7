package dev.neki.conformance.write;

import static dev.neki.conformance.fixture.Sql.column;
import static dev.neki.conformance.write.WriteCluster.CLUSTER;
import static dev.neki.conformance.write.WriteCluster.TABLES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Values;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tag;
import net.jqwik.api.lifecycle.AfterProperty;

/** Random sequences of writes give the same replies and tables as on Postgres, with every row on its own shard. */
class WriteSequenceTest {
    private final WireClient router = WireClient.connect(WriteCluster.createTables(CLUSTER.router()));
    private final WireClient postgres = WireClient.connect(WriteCluster.createTables(SharedPostgres.freshDatabase()));
    private final Map<ShardId, WireClient> shards = WriteCluster.TOPOLOGY.shards().stream()
            .collect(Collectors.toMap(shard -> shard, shard -> WireClient.connect(WriteCluster.shard(shard))));

    @AfterProperty
    void close() {
        Stream.concat(Stream.of(router, postgres), shards.values().stream()).forEach(WireClient::close);
    }

    @Provide
    Arbitrary<List<String>> writes() {
        return WriteStatements.any().list().ofMinSize(1).ofMaxSize(12);
    }

    @Property(tries = 40, seed = "1")
    void matchPostgres(@ForAll("writes") List<String> writes, @ForAll boolean inTransaction) {
        play(writes, inTransaction);
    }

    @Tag("long")
    @Property(tries = 1000, seed = "2")
    void matchPostgresAtLength(@ForAll("writes") List<String> writes, @ForAll boolean inTransaction) {
        play(writes, inTransaction);
    }

    private void play(List<String> writes, boolean inTransaction) {
        compare("ROLLBACK");
        for (String table : TABLES) {
            int step = 1 + TABLES.indexOf(table) % 3;
            compare("DELETE FROM " + table + "; INSERT INTO " + table
                    + " SELECT g, nullif(g % 5, 4), (ARRAY['a', 'b', ''])[g % 4] FROM generate_series(0, 14, " + step
                    + ") g");
        }
        compare(inTransaction ? "BEGIN" : "SELECT");
        writes.forEach(this::compare);
        compare("COMMIT");
        for (String table : TABLES) {
            compare("SELECT * FROM " + table);
            checkPlacement(table);
        }
    }

    private void compare(String sql) {
        assertThat(Comparison.of(sql, router.query(sql), postgres.query(sql))).isEqualTo(Outcome.SAME);
    }

    private void checkPlacement(String table) {
        String contents = "SELECT t::text FROM " + table + " t ORDER BY 1";
        shards.forEach((shard, client) -> {
            switch (WriteCluster.TOPOLOGY.placement(WriteCluster.table(table))) {
                case Placement.Reference copies ->
                    assertThat(column(client, contents)).isEqualTo(column(postgres, contents));
                case Placement.Single home ->
                    assertThat(column(client, contents))
                            .isEqualTo(home.shard().equals(shard) ? column(postgres, contents) : List.of());
                case Placement.Sharded sharded -> {
                    if (!sharded.columns().isEmpty()) {
                        assertThat(client.query("SELECT " + String.join(", ", sharded.columns()) + " FROM " + table)
                                        .rows())
                                .allMatch(
                                        row -> sharded.shardOf(key(row, sharded.columns()))
                                                .equals(shard),
                                        "on its shard");
                    }
                }
            }
        });
    }

    private static List<KeyValue> key(Values row, List<String> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(part -> {
                    String text = row.text(part);
                    return text == null
                            ? KeyValue.NULL
                            : columns.get(part).equals("note")
                                    ? KeyValue.ofText(text)
                                    : KeyValue.ofLong(Long.parseLong(text));
                })
                .toList();
    }
}
