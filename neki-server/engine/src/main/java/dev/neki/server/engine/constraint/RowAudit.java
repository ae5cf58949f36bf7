package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.eval.Format;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.Verification.Problem;
import dev.neki.server.engine.context.OwnersScan;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds rows on a shard that does not own them, and copies of a reference table that differ. */
record RowAudit(KeyCalls calls, Consumer<Problem> report) {
    void check(Relation table, TablePlacement placement) {
        if (placement.placement() instanceof Placement.Reference) {
            compareCopies(table, placement.shards());
        } else if (placement.placement() instanceof Placement.Sharded sharded
                && !placement.key().isEmpty()) {
            String columns = sharded.columns().stream().map(Quoting::identifier).collect(joining(", "));
            TypeNames types = new TypeNames(calls.context().schema().catalog());
            String definitions = placement.key().stream()
                    .map(part -> Quoting.identifier(part.column().name()) + " " + types.name(part.column()))
                    .collect(joining(", "));
            for (ShardRows rows : open(table, columns, definitions, calls.allShards(), KeyCalls.BINARY)) {
                long[] misplaced = {0};
                new RowCursor(rows, placement.key().size()).forEach(row -> {
                    List<KeyValue> key = IntStream.range(0, row.width())
                            .mapToObj(part -> Records.value(
                                    row.copy(part), placement.key().get(part).type()))
                            .toList();
                    misplaced[0] += sharded.shardOf(key).equals(rows.shard()) ? 0 : 1;
                });
                misplaced(table, rows.shard(), misplaced[0]);
            }
        } else {
            List<ShardId> others = calls.allShards().stream()
                    .filter(shard -> !placement.shards().contains(shard))
                    .toList();
            open(table, "count(*)", "count bigint", others, List.of())
                    .forEach(rows -> misplaced(
                            table, rows.shard(), Long.parseLong(rows.collect().value())));
        }
    }

    private void misplaced(Relation table, ShardId shard, long count) {
        if (count > 0) {
            report.accept(Problem.of(
                    "misplaced rows",
                    table,
                    shard,
                    count + (count == 1 ? " row belongs" : " rows belong") + " on another shard"));
        }
    }

    private void compareCopies(Relation table, List<ShardId> shards) {
        String stored = table.columns().stream()
                .filter(column -> column.generated() != Attribute.Generated.VIRTUAL)
                .map(column -> KeySql.column("source", column.name()))
                .collect(Collectors.joining(", "));
        String sums = "count(*), sum(hashtextextended(__neki.exact_text(ROW(" + stored + ")), 0))";
        List<ShardRows> streams = open(table, sums, "count bigint, sum numeric", shards, List.of());
        Map<ShardId, List<@Nullable String>> copies = new TreeMap<>();
        streams.forEach(rows -> copies.put(rows.shard(), rows.collect().text().getFirst()));
        ShardId model = Collections.max(
                shards, Comparator.comparingInt(shard -> Collections.frequency(copies.values(), copies.get(shard))));
        List<@Nullable String> expected = requireNonNull(copies.get(model));
        copies.forEach((shard, copy) -> {
            if (!copy.equals(expected)) {
                report.accept(Problem.of(
                        "differing copy",
                        table,
                        shard,
                        "its " + copy.getFirst() + " rows are not the " + expected.getFirst() + " of " + model));
            }
        });
    }

    private List<ShardRows> open(
            Relation table, String items, String columns, List<ShardId> shards, List<Format> formats) {
        return new OwnersScan(table, false, items, columns).open(calls.context(), shards, formats);
    }
}
