package dev.neki.server.engine.write;

import dev.neki.eval.BigEndian;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.write.Destination;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Cuts the source rows of a staged write into batches of bounded size, and splits a batch by shard. A batch keeps whole
 * rows in memory, because a write looks at them several times: to lock, move and change them.
 */
final class StageBatches {
    /** Large enough for most statements to fit in one batch, so that each shard also runs them as one statement. */
    static final int MAX_BYTES = 8 << 20;

    private StageBatches() {}

    /** Reads the source to its end and closes it, passing on the rows that the test accepts. */
    static void forEach(RowSource source, Predicate<Row> test, Consumer<RowBuffer> action) {
        try (source) {
            RowReader reader = new RowReader(source);
            RowBuffer batch = new RowBuffer(reader.row().width());
            while (reader.advance()) {
                if (test.test(reader.row())) {
                    batch.add(reader.row());
                }
                if (batch.bytes() >= MAX_BYTES) {
                    action.accept(batch);
                    batch = new RowBuffer(batch.width());
                }
            }
            if (batch.size() > 0) {
                action.accept(batch);
            }
        }
    }

    static List<Integer> all(RowBuffer rows) {
        return IntStream.range(0, rows.size()).boxed().toList();
    }

    /** Groups the chosen rows by shard, keeping their order. Rows of a reference table go under its first shard. */
    static SortedMap<ShardId, List<Integer>> split(RowBuffer rows, List<Integer> chosen, Destination destination) {
        SortedMap<ShardId, List<Integer>> parts = new TreeMap<>();
        for (int index : chosen) {
            parts.computeIfAbsent(shardOf(rows.get(index), destination), absent -> new ArrayList<>())
                    .add(index);
        }
        return parts;
    }

    /** Returns the shard of each row that {@link #split} was given. */
    static List<ShardId> inRowOrder(SortedMap<ShardId, List<Integer>> parts) {
        SortedMap<Integer, ShardId> shards = new TreeMap<>();
        parts.forEach((shard, rows) -> rows.forEach(row -> shards.put(row, shard)));
        return List.copyOf(shards.values());
    }

    static ShardId shardOf(Row row, Destination destination) {
        return switch (destination) {
            case Destination.Each each -> each.shards().getFirst();
            case Destination.ByKey byKey -> byKey.shardOf(row);
            case Destination.Numbered numbered -> numbered.shards().get(integer(row, numbered.field()));
        };
    }

    static int integer(Row row, int field) {
        return BigEndian.getInt(row.bytes(), row.offset(field));
    }
}
