package dev.neki.conformance.transaction;

import com.google.common.base.Splitter;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.embedded.Endpoint;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Clients that append to lists and read them at one isolation level. They connect again after any failure. */
final class ListAppend {
    private static final int KEYS = 12;
    private static final Duration PAUSE_AFTER_FAULT = Duration.ofMillis(100);
    private static final Set<String> CONFLICTS = Set.of("40001", "40P01");

    private final String level;
    private final String table;
    private final AtomicInteger values = new AtomicInteger();
    private final Queue<History.Transaction> committed = new ConcurrentLinkedQueue<>();
    private final Queue<History.Transaction> inDoubt = new ConcurrentLinkedQueue<>();
    private final Set<String> faults = ConcurrentHashMap.newKeySet();

    /** Makes a sharded table of empty lists. */
    ListAppend(Endpoint router, String level) {
        this.level = level;
        this.table = "lists_" + level.toLowerCase(Locale.ROOT).replace(' ', '_');
        SharedPostgres.execute(
                router,
                "CREATE TABLE " + table + " (id int PRIMARY KEY, items text NOT NULL DEFAULT '')",
                "SELECT __neki.shard_table('" + table + "')",
                "INSERT INTO " + table + " SELECT generate_series(1, " + KEYS + ")");
    }

    int commits() {
        return committed.size();
    }

    /** Returns the SQLSTATEs that clients have met, apart from conflicts. A broken connection counts as {@code lost}. */
    Set<String> faults() {
        return Set.copyOf(faults);
    }

    /** Runs one client, which asks before each transaction whether to go on. */
    void play(Endpoint router, Random random, BooleanSupplier more) {
        boolean done = false;
        while (!done) {
            try (WireClient session = WireClient.connect(router)) {
                session.query("SET default_transaction_isolation = '" + level + "'")
                        .orThrow();
                while (more.getAsBoolean()) {
                    transaction(session, random);
                }
                done = true;
            } catch (UncheckedIOException | PostgresException lost) {
                faults.add("lost");
                LockSupport.parkNanos(PAUSE_AFTER_FAULT.toNanos());
                done = !more.getAsBoolean();
            }
        }
    }

    /** Returns what is wrong with the history, once all clients have stopped and no commit is in doubt. */
    List<String> anomalies(Endpoint router) {
        Map<Integer, List<Integer>> lists;
        try (WireClient client = WireClient.connect(router)) {
            lists = lists(client.query(read("true")));
        }
        Set<Integer> stored = lists.values().stream().flatMap(List::stream).collect(Collectors.toSet());
        List<History.Transaction> all = new ArrayList<>(committed);
        inDoubt.stream()
                .filter(each -> each.appended().stream().anyMatch(stored::contains))
                .forEach(all::add);
        History history = new History(all, lists, level.equals("READ COMMITTED"));
        List<String> found = new ArrayList<>(history.snapshotAnomalies());
        if (level.equals("SERIALIZABLE") && !history.isSerializable()) {
            found.add("the transactions fit no order");
        }
        return found;
    }

    private void transaction(WireClient session, Random random) {
        History.Transaction done = new History.Transaction(new ArrayList<>(), new ArrayList<>());
        try {
            if (random.nextInt(5) == 0) {
                done.reads().add(lists(session.query(read("true"))));
            } else {
                session.query("BEGIN").orThrow();
                IntStream.rangeClosed(0, random.nextInt(3)).forEach(step -> step(session, random, done));
                commit(session, done);
            }
            committed.add(done);
        } catch (PostgresException failure) {
            if (!CONFLICTS.contains(failure.sqlState())) {
                faults.add(failure.sqlState());
                LockSupport.parkNanos(PAUSE_AFTER_FAULT.toNanos());
            }
            session.query("ROLLBACK");
        }
    }

    private void commit(WireClient session, History.Transaction done) {
        try {
            session.query("COMMIT").orThrow();
        } catch (UncheckedIOException | PostgresException failure) {
            if (!(failure instanceof PostgresException told) || told.sqlState().equals("08007")) {
                inDoubt.add(done);
            }
            throw failure;
        }
    }

    private void step(WireClient session, Random random, History.Transaction done) {
        int key = 1 + random.nextInt(KEYS);
        int kind = random.nextInt(5);
        if (kind < 2) {
            int value = values.incrementAndGet();
            session.query("UPDATE %s SET items = items || ' %d' WHERE id = %d".formatted(table, value, key))
                    .orThrow();
            done.appended().add(value);
        } else {
            done.reads().add(lists(session.query(read(kind == 4 ? "id % 3 = " + key % 3 : "id = " + key))));
        }
    }

    private String read(String condition) {
        return "SELECT id, items FROM " + table + " WHERE " + condition;
    }

    private static Map<Integer, List<Integer>> lists(Reply reply) {
        return reply.orThrow().rows().stream()
                .collect(Collectors.toMap(
                        row -> Integer.valueOf(row.text(0)),
                        row -> Splitter.on(' ')
                                .omitEmptyStrings()
                                .splitToStream(row.text(1))
                                .map(Integer::valueOf)
                                .toList()));
    }
}
