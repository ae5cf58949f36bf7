package dev.neki.sidecar.pool;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.neki.sidecar.ShardStatement;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The statements that one connection has prepared, by name. Names end with their zero byte, and are never reused. A
 * statement counts as prepared from when its Parse is written, and is taken back if no ParseComplete comes.
 */
final class StatementCache {
    private final int capacity;
    private final LinkedHashMap<ShardStatement, byte[]> names = new LinkedHashMap<>(16, 0.75f, true);
    private final Queue<ShardStatement> unconfirmed = new ArrayDeque<>();
    private final Queue<byte[]> unclosed = new ArrayDeque<>();
    private long lastNumber;

    StatementCache(int capacity) {
        this.capacity = capacity;
    }

    byte @Nullable [] find(ShardStatement statement) {
        return names.get(statement);
    }

    /** Names a statement whose Parse is about to be written. */
    byte[] add(ShardStatement statement) {
        byte[] name = ("__neki_" + ++lastNumber + "\0").getBytes(US_ASCII);
        names.put(statement, name);
        if (names.size() > capacity) {
            unclosed.add(names.pollFirstEntry().getValue());
        }
        return name;
    }

    /** Notes that a Parse is written, of a named statement or not. */
    void parseSent(ShardStatement statement) {
        unconfirmed.add(statement);
    }

    void parseCompleted() {
        unconfirmed.poll();
    }

    /** Takes back each Parse that failed or was skipped. */
    void forgetUnconfirmed() {
        while (!unconfirmed.isEmpty()) {
            evict(unconfirmed.remove());
        }
    }

    void evict(ShardStatement statement) {
        byte[] name = names.remove(statement);
        if (name != null) {
            unclosed.add(name);
        }
    }

    void evictAll() {
        unclosed.addAll(names.values());
        names.clear();
    }

    /** Forgets everything, as the server has. */
    void clear() {
        names.clear();
    }

    /** Returns the next evicted name, for the caller to close. */
    byte @Nullable [] nextUnclosed() {
        return unclosed.poll();
    }
}
