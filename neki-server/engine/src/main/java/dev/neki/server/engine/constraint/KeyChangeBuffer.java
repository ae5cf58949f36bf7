package dev.neki.server.engine.constraint;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Buffers key changes, and passes them to an action in lists of bounded size. It sends nothing to shards itself: the
 * action decides which shards each list concerns.
 */
final class KeyChangeBuffer {
    private final long limit;
    private final Consumer<List<Change>> action;
    private final List<Change> changes = new ArrayList<>();
    private long bytes;

    KeyChangeBuffer(long limit, Consumer<List<Change>> action) {
        this.limit = limit;
        this.action = action;
    }

    void add(Change change) {
        changes.add(change);
        bytes += change.size();
        if (bytes >= limit) {
            flush();
        }
    }

    void flush() {
        List<Change> full = List.copyOf(changes);
        changes.clear();
        bytes = 0;
        if (!full.isEmpty()) {
            action.accept(full);
        }
    }
}
