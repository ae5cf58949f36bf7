package dev.neki.server.engine.copy;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Finds the shard of each row of a sharded table. It reads a row only as far as its key. */
final class RowRouter {

    private final Placement.Sharded placement;
    private final RowFormat format;
    private final List<KeyReader> readers;
    private final int[] positions;
    private final Fields fields;
    private final Map<ShardId, Integer> indexes = new HashMap<>();
    private final FieldValues fieldValues;
    private int turn;

    /** Makes a router of rows with the plan's sent columns. The client's connections must be free. */
    RowRouter(
            ExecutionContext context,
            CopyPlan plan,
            Placement.Sharded placement,
            CopyOptions options,
            RowFormat format) {
        List<TablePlacement.KeyColumn> key = plan.placement().key();
        this.placement = placement;
        this.format = format;
        this.fieldValues = new FieldValues(context, format);
        this.readers =
                key.stream().map(part -> new KeyReader(context, part, options)).toList();
        this.positions = key.stream()
                .mapToInt(part -> plan.sent().indexOf(part.column()))
                .toArray();
        this.fields = new Fields(Arrays.stream(positions).max().orElse(-1) + 1);
        placement.shards().forEach(shard -> indexes.put(shard, indexes.size()));
        this.turn = ThreadLocalRandom.current().nextInt(indexes.size());
    }

    /** Returns for each row the index of its shard among the placement's. */
    int[] route(InputRows rows) {
        int[] shards = new int[rows.count()];
        if (positions.length == 0) {
            for (int row = 0; row < shards.length; row++) {
                turn = (turn + 1) % indexes.size();
                shards[row] = turn;
            }
            return shards;
        }
        KeyValue[][] keys = new KeyValue[positions.length][];
        for (int part = 0; part < positions.length; part++) {
            keys[part] = values(rows, part);
        }
        for (int row = 0; row < shards.length; row++) {
            shards[row] = requireNonNull(indexes.get(shardOf(keys, row)));
        }
        return shards;
    }

    private ShardId shardOf(KeyValue[][] keys, int row) {
        return keys.length == 1
                ? placement.shardOf(keys[0][row])
                : placement.shardOf(Arrays.stream(keys).map(part -> part[row]).toList());
    }

    private KeyValue[] values(InputRows rows, int part) {
        KeyReader reader = readers.get(part);
        int position = positions[part];
        KeyValue[] values = new KeyValue[rows.count()];
        List<Integer> unread = new ArrayList<>();
        List<byte @Nullable []> asked = new ArrayList<>();
        for (int row = 0; row < values.length; row++) {
            rows.split(row, format, fields);
            // A row that is too short fails on whichever shard gets it.
            byte[] field = position < fields.count() ? fieldValues.of(fields, position) : null;
            KeyValue value = field == null ? KeyValue.NULL : reader.read(field);
            if (value == null) {
                unread.add(row);
                asked.add(field);
            } else {
                values[row] = value;
            }
        }
        if (!unread.isEmpty()) {
            Iterator<KeyValue> answers = reader.ask(asked).iterator();
            unread.forEach(row -> values[row] = answers.next());
        }
        return values;
    }
}
