package dev.neki.server.coordinator.transaction;

import java.util.ArrayList;
import java.util.List;

/** The statements that bring a shard that joins late to where the others are: settings and open savepoints. */
final class Journal {
    static final String READ_ONLY = "SET TRANSACTION READ ONLY";

    private final List<String> entries = new ArrayList<>();

    void add(String sql) {
        entries.add(sql);
    }

    boolean contains(String sql) {
        return entries.contains(sql);
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    List<String> after(String begin) {
        List<String> all = new ArrayList<>(entries.size() + 1);
        all.add(begin);
        all.addAll(entries);
        return all;
    }

    /** Forgets a savepoint and those inside it. What was set since stays in force, but for READ ONLY. */
    void release(Savepoint savepoint) {
        entries.subList(entries.lastIndexOf(savepoint.create()), entries.size())
                .removeIf(entry -> entry.startsWith(Savepoint.CREATE) || entry.equals(READ_ONLY));
    }

    /** Forgets everything after a savepoint. */
    void rollBackTo(Savepoint savepoint) {
        entries.subList(entries.lastIndexOf(savepoint.create()) + 1, entries.size())
                .clear();
    }

    void clear() {
        entries.clear();
    }
}
