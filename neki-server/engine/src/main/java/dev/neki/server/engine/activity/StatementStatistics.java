package dev.neki.server.engine.activity;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** What this router's statements have cost since it started, by their shapes. */
public final class StatementStatistics {
    /** Beyond so many shapes, the tenth that was called least makes room. */
    public static final int MAX_SHAPES = 5000;

    private static final int MAX_SAMPLE = 4096;

    private final Map<StatementCounters.Key, StatementCounters> byKey = new ConcurrentHashMap<>();
    private final List<Observer> observers = new CopyOnWriteArrayList<>();

    /** Hears of each execution, often on an event loop. It must be quick, and must not throw. */
    public interface Observer {
        /** Hears that a statement has run to its end. The time leaves out waits for the client's next message. */
        void completed(StatementCounters.Key statement, long nanos, long rows, int shards);

        /** Hears that a client has been sent an error, also for a statement that did not parse. */
        void failed(String sqlState);
    }

    public void observe(Observer observer) {
        observers.add(observer);
    }

    /** Returns the counters of every shape, in no order. */
    public List<StatementCounters> all() {
        return List.copyOf(byKey.values());
    }

    /** Forgets all shapes. */
    public void reset() {
        all().forEach(this::drop);
    }

    /** Returns the counters of a shape, making them if need be. */
    public StatementCounters countersOf(
            String database, String role, String shape, StatementCounters.@Nullable Sample sample) {
        if (byKey.size() >= MAX_SHAPES) {
            makeRoom();
        }
        return byKey.computeIfAbsent(
                new StatementCounters.Key(database, role, shape),
                key -> new StatementCounters(
                        key, sample == null || sample.sql().length() > MAX_SAMPLE ? null : sample));
    }

    public void completed(StatementCounters statement, long nanos, long rows, int shards) {
        statement.add(nanos, rows, shards);
        for (Observer observer : observers) {
            observer.completed(statement.key(), nanos, rows, shards);
        }
    }

    /** Counts an error, against the statement if one was running. */
    public void failed(@Nullable StatementCounters statement, String sqlState) {
        if (statement != null) {
            statement.addError();
        }
        observers.forEach(observer -> observer.failed(sqlState));
    }

    private synchronized void makeRoom() {
        if (byKey.size() >= MAX_SHAPES) {
            all().stream()
                    .map(counters -> Map.entry(counters, counters.totals().calls()))
                    .sorted(Map.Entry.comparingByValue())
                    .limit(MAX_SHAPES / 10)
                    .forEach(least -> drop(least.getKey()));
        }
    }

    private void drop(StatementCounters counters) {
        counters.drop();
        byKey.remove(counters.key(), counters);
    }
}
