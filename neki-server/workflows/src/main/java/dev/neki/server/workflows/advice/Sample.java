package dev.neki.server.workflows.advice;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some columns of a table, from a few hundred of its pages. */
final class Sample {
    private static final double PAGES = 400;

    private final List<String> columns;
    private final List<byte[] @Nullable []> rows = new ArrayList<>();
    private final double fraction;

    Sample(Relation table, List<String> columns, Schema schema, InternalSql sql) {
        this.columns = columns;
        Placement placement =
                new Placements(schema.catalog(), schema.topology()).of(table).placement();
        List<ShardId> shards = placement instanceof Placement.Sharded
                ? placement.shards()
                : List.of(placement.shards().getFirst());
        String size = "SELECT coalesce(sum(pg_relation_size(t)), 0) / current_setting('block_size')::int FROM (VALUES "
                + schema.catalog().withDescendants(table).stream()
                        .map(part -> "(" + Quoting.string(Names.sql(part)) + "::regclass)")
                        .collect(Collectors.joining(", "))
                + ") AS tables (t)";
        double pages = shards.stream()
                .mapToDouble(shard -> Double.parseDouble(
                        sql.script(shard, schema.database(), size).value()))
                .sum();
        this.fraction = Math.min(1, PAGES / Math.max(pages, 1));
        TypeNames types = new TypeNames(schema.catalog());
        String definitions = columns.stream()
                .map(name -> Quoting.identifier(name) + " "
                        + types.name(table.column(name).orElseThrow()))
                .collect(Collectors.joining(", "));
        String query = "SELECT * FROM pg_neki.peek($1, $2, $3, $5, $4) AS sample (" + definitions + ")";
        Bindings bindings = Bindings.ofText(
                        Names.sql(table),
                        columns.stream()
                                .map(Quoting::identifier)
                                .collect(Collectors.joining(", ", "SELECT ", " FROM source")),
                        definitions,
                        Double.toString(100 * fraction),
                        Boolean.toString(schema.catalog().childrenHaveOwnersRights(table)))
                .withResultFormats(List.of(Format.BINARY));
        shards.forEach(shard ->
                sql.query(shard, schema.database(), query, bindings).batches().forEach(this::read));
    }

    double estimatedRows() {
        return rows.size() / fraction;
    }

    /** Returns the fullest shard's rows over the mean, which is 1 for an even spread. */
    double skew(TablePlacement placed) {
        if (rows.isEmpty() || placed.key().isEmpty() || !(placed.placement() instanceof Placement.Sharded sharded)) {
            return 1;
        }
        Map<ShardId, Long> counts = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> sharded.shardOf(placed.key().stream()
                                .map(part -> value(row, part))
                                .toList()),
                        Collectors.counting()));
        return (double) Collections.max(counts.values()) * sharded.shards().size() / rows.size();
    }

    private KeyValue value(byte[] @Nullable [] row, TablePlacement.KeyColumn part) {
        byte[] field = row[columns.indexOf(part.column().name())];
        return field == null ? KeyValue.NULL : part.type().fromBinary(field);
    }

    private void read(RowBatch batch) {
        Row row = new Row(columns.size());
        for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
            row.point(batch.bytes(), offset);
            rows.add(IntStream.range(0, columns.size()).mapToObj(row::copy).toArray(byte[][]::new));
        }
    }
}
