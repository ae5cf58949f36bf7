package dev.neki.server.engine.constraint;

import dev.neki.pgwire.Diagnostic;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Changes of foreign keys that the router has taken from the shards, and has yet to check or act on. */
final class HeldChanges {
    private static final long MAX_BYTES = 256 << 20;

    private final Map<Group, List<Change>> groups = new LinkedHashMap<>();
    private long bytes;

    /** The changes of one kind to one key. */
    record Group(String id, Change.Kind kind) {}

    void add(String id, Change change) {
        bytes += change.size();
        if (bytes > MAX_BYTES) {
            throw Diagnostic.error(
                            "53400",
                            "the foreign keys that the router checks later may have at most " + (MAX_BYTES >> 20)
                                    + " MB of changes")
                    .withHint("Write fewer rows in each statement, or in each transaction if the key is deferred.")
                    .toException();
        }
        groups.computeIfAbsent(new Group(id, change.kind()), absent -> new ArrayList<>())
                .add(change);
    }

    boolean isEmpty() {
        return groups.isEmpty();
    }

    /** Returns the groups, in the order of their first changes. */
    Map<Group, List<Change>> all() {
        return new LinkedHashMap<>(groups);
    }

    /** Removes and returns them. */
    Map<Group, List<Change>> take() {
        Map<Group, List<Change>> taken = all();
        groups.clear();
        bytes = 0;
        return taken;
    }
}
