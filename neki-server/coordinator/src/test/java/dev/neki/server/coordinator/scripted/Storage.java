package dev.neki.server.coordinator.scripted;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What survives a restart of a scripted shard: its committed writes, its prepared transactions and its commit decisions.
 * A write is known by its SQL. Any thread may call it.
 */
final class Storage {
    /** An effect of a transaction that has not committed. */
    sealed interface Change {}

    record Write(String sql) implements Change {}

    /** The row that {@code __neki.decide} inserts. */
    record Decision(String key) implements Change {}

    private final List<String> committed = new ArrayList<>();
    private final Map<String, List<Change>> prepared = new LinkedHashMap<>();
    private final Map<String, Boolean> decisions = new HashMap<>();
    private final Set<String> uncommittedDecisions = new HashSet<>();

    synchronized List<String> committed() {
        return List.copyOf(committed);
    }

    synchronized List<String> prepared() {
        return List.copyOf(prepared.keySet());
    }

    synchronized Map<String, Boolean> decisions() {
        return Map.copyOf(decisions);
    }

    synchronized void commit(List<Change> changes) {
        for (Change change : changes) {
            switch (change) {
                case Write write -> committed.add(write.sql());
                case Decision decision -> {
                    uncommittedDecisions.remove(decision.key());
                    decisions.put(decision.key(), true);
                }
            }
        }
    }

    synchronized void rollBack(List<Change> changes) {
        for (Change change : changes) {
            if (change instanceof Decision decision) {
                uncommittedDecisions.remove(decision.key());
            }
        }
    }

    synchronized void prepare(String name, List<Change> changes) {
        prepared.put(name, List.copyOf(changes));
    }

    synchronized void finishPrepared(String name, boolean commit) {
        List<Change> changes = prepared.remove(name);
        if (changes == null) {
            throw new PostgresException(
                    SqlState.UNDEFINED_OBJECT, "prepared transaction with identifier \"" + name + "\" does not exist");
        }
        if (commit) {
            commit(changes);
        }
    }

    /** Models {@code __neki.decide}. */
    synchronized Decision decide(String token) {
        String key = sha256(token);
        if (decisions.containsKey(key)) {
            throw new PostgresException(
                    SqlState.SERIALIZATION_FAILURE, "the commit took so long that recovery has rolled it back");
        }
        uncommittedDecisions.add(key);
        return new Decision(key);
    }

    /** Models {@code __neki.settle}, which gives up waiting for a decision that is not committed yet. */
    synchronized boolean settle(String key) {
        if (uncommittedDecisions.contains(key)) {
            throw Failures.LOCK_TIMEOUT.toException();
        }
        return decisions.computeIfAbsent(key, absent -> false);
    }

    private static String sha256(String token) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(token.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
