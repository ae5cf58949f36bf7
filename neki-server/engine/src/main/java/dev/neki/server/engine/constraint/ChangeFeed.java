package dev.neki.server.engine.constraint;

import dev.neki.eval.row.Row;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.transaction.FollowUpCalls;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Consumes the key changes that shards have recorded, and merges them into the order in which the router must process
 * them.
 */
final class ChangeFeed {
    private static final String TAKE = "SELECT * FROM __neki.take_changes($1, $2, $3)";
    private static final int WIDTH = 8;

    private final List<Head> heads = new ArrayList<>();

    /** A shard's next change. {@code step} is its sort key, and is equal for the changes that form one batch. */
    private record Head(RowCursor rows, String step, String id, Change change) {}

    ChangeFeed(KeyCalls calls, Collection<ShardId> shards, boolean entriesOnly) {
        FollowUpCalls sent = calls.context().frame().shards().followUps();
        shards.stream()
                .sorted()
                .map(shard -> Objects.requireNonNullElseGet(
                        sent.take(shard), () -> calls.shards().start(take(calls, shard, entriesOnly))))
                .toList()
                .forEach(rows -> advance(new RowCursor(rows, WIDTH), heads.size()));
    }

    /** Has each shard's changes taken in the request of the statement's last write there. A feed of all changes must follow. */
    static void takeWithLastWrite(KeyCalls calls) {
        calls.context().frame().shards().followUps().plan(shard -> take(calls, shard, false));
    }

    private static ShardCall take(KeyCalls calls, ShardId shard, boolean entriesOnly) {
        return KeyCalls.call(
                shard,
                TAKE,
                KeyCalls.BINARY,
                Boolean.toString(entriesOnly),
                Keys.of(calls.context().schema()).deferrableIndexIds());
    }

    /** Returns the id of the key that the next change is of, or null at the end. */
    @Nullable
    String nextId() {
        return heads.isEmpty() ? null : heads.get(first()).id();
    }

    /** Returns the next change without taking it. */
    Change peek() {
        return heads.get(first()).change();
    }

    /** Passes on the next change, and all that follow it of the same key and kind. */
    void takeRun(Consumer<Change> action) {
        String id = nextId();
        Change.Kind kind = peek().kind();
        while (!heads.isEmpty()) {
            int first = first();
            Head head = heads.get(first);
            if (!head.id().equals(id) || head.change().kind() != kind) {
                return;
            }
            heads.remove(first);
            advance(head.rows(), first);
            action.accept(head.change());
        }
    }

    private int first() {
        int first = 0;
        for (int index = 1; index < heads.size(); index++) {
            if (heads.get(index).step().compareTo(heads.get(first).step()) < 0) {
                first = index;
            }
        }
        return first;
    }

    private void advance(RowCursor rows, int position) {
        Row row = rows.next();
        if (row != null) {
            Change change = new Change(
                    rows.shard(),
                    Change.Kind.valueOf(Change.text(row, 2)),
                    ByteBuffer.wrap(Change.bytes(row, 3)).getLong(),
                    Change.json(row, 4),
                    Change.json(row, 5),
                    Change.bytes(row, 6),
                    Change.bytes(row, 7));
            heads.add(position, new Head(rows, Change.text(row, 0), Change.text(row, 1), change));
        }
    }
}
