package dev.neki.conformance.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * Seeded clients whose changes a subscriber can apply only in a right order: they move accounts between shards, delete and insert
 * them again elsewhere, and pass unique names on. Every transaction keeps the sum of the balances at zero.
 */
final class Load implements AutoCloseable {
    static final String SCHEMA = """
            CREATE TABLE accounts (id int PRIMARY KEY, branch int NOT NULL, name text UNIQUE, balance int NOT NULL);
            CREATE TABLE rates (id int PRIMARY KEY, rate int);
            CREATE TABLE log (branch int, line text)""";

    static final List<String> TABLES = List.of("accounts", "rates", "log");

    private static final int ACCOUNTS = 24;
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** Conflicts, and what a shard's restart causes. */
    private static final String EXPECTED = "(08|40|57)...|23505|55P03";

    private final AtomicInteger commits = new AtomicInteger();
    private final List<CompletableFuture<Boolean>> clients = new ArrayList<>();
    private volatile boolean closed;

    /** Starts one client on each router. */
    Load(long seed, Endpoint... routers) {
        for (Endpoint router : routers) {
            Random random = new Random(seed + clients.size());
            clients.add(Sql.meanwhile(() -> work(router, random)));
        }
    }

    /** Creates, places, fills and publishes the tables. */
    static void create(Endpoint router) {
        SharedPostgres.execute(
                router,
                SCHEMA,
                "SELECT __neki.shard_table('accounts', 'branch'), __neki.reference_table('rates'), __neki.shard_table('log', 'branch')",
                "INSERT INTO accounts SELECT n, n, NULL, 0 FROM generate_series(0, %d) n".formatted(ACCOUNTS - 1),
                "CREATE PUBLICATION changes FOR ALL TABLES");
    }

    void awaitCommits(int more) {
        int wanted = commits.get() + more;
        Eventually.until(() -> commits.get() >= wanted || clients.stream().anyMatch(CompletableFuture::isDone));
    }

    @Override
    public void close() {
        closed = true;
        clients.forEach(CompletableFuture::join);
    }

    private boolean work(Endpoint router, Random random) {
        try (WireClient client = WireClient.connect(router)) {
            while (!closed) {
                String sql = transaction(random);
                String state = Sql.state(client, "BEGIN ISOLATION LEVEL REPEATABLE READ; " + sql + "; COMMIT");
                if (!state.equals("ok")) {
                    client.query("ROLLBACK");
                }
                assertThat(state).as(sql).matches("ok|" + EXPECTED);
                commits.addAndGet(state.equals("ok") ? 1 : 0);
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
        return true;
    }

    private static String transaction(Random random) {
        int one = random.nextInt(ACCOUNTS);
        int other = random.nextInt(ACCOUNTS);
        int number = random.nextInt(100);
        String sql = switch (random.nextInt(6)) {
            case 0 -> "UPDATE accounts SET branch = %3$d WHERE id = %1$d";
            case 1 ->
                "WITH gone AS (DELETE FROM accounts WHERE id = %1$d RETURNING *) INSERT INTO accounts SELECT id, %3$d, name, balance FROM gone";
            case 2 ->
                "UPDATE accounts SET name = NULL WHERE name = 'n' || %3$d %% 3; UPDATE accounts SET name = 'n' || %3$d %% 3 WHERE id = %1$d";
            case 3 -> "INSERT INTO rates VALUES (%1$d, %3$d) ON CONFLICT (id) DO UPDATE SET rate = rates.rate + 1";
            case 4 -> "INSERT INTO log VALUES (%1$d, 'line')";
            default ->
                "UPDATE accounts SET balance = balance - %3$d WHERE id = %1$d;"
                        + " UPDATE accounts SET balance = balance + %3$d WHERE id = %2$d; INSERT INTO log VALUES (%2$d, 'transfer')";
        };
        return sql.formatted(one, other, number);
    }
}
