package dev.neki.conformance.tpc;

import com.google.common.collect.Iterables;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Values;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A table of a benchmark, which is on every shard or else sharded by the first column of its key.
 *
 * @param rows the values of each row as text, which is empty for NULL
 */
record TpcTable(String name, List<Column> columns, List<String> key, boolean copied, Iterable<List<String>> rows) {
    private static final int BATCH_ROWS = 20_000;

    record Column(String name, String type, boolean notNull) {}

    Topology placedIn(Topology topology) {
        TableName table = new TableName("postgres", "public", name);
        return copied ? topology.withReference(table) : topology.withSharded(table, key.subList(0, 1));
    }

    void load(List<WireClient> clients) {
        String definitions = columns.stream()
                .map(column -> column.name() + " " + column.type() + (column.notNull() ? " NOT NULL" : ""))
                .collect(Collectors.joining(", "));
        String create = "CREATE TABLE %s (%s, PRIMARY KEY (%s))".formatted(name, definitions, String.join(", ", key));
        clients.forEach(client -> client.query(create).orThrow());
        for (List<List<String>> batch : Iterables.partition(rows, BATCH_ROWS)) {
            Request insert = insert(batch);
            clients.forEach(client -> client.run(insert).orThrow());
        }
    }

    private Request insert(List<List<String>> batch) {
        String arrays = IntStream.range(0, columns.size())
                .mapToObj(index -> "$" + (index + 1) + "::" + columns.get(index).type() + "[]")
                .collect(Collectors.joining(", "));
        String[] values = IntStream.range(0, columns.size())
                .mapToObj(index -> batch.stream()
                        .map(row -> row.get(index).isEmpty() ? "NULL" : '"' + row.get(index) + '"')
                        .collect(Collectors.joining(",", "{", "}")))
                .toArray(String[]::new);
        return new Request.Extended(
                "INSERT INTO " + name + " SELECT * FROM unnest(" + arrays + ")", Values.ofText(values), false);
    }
}
