package dev.neki.conformance.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Values;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Ten thousand clients share twenty connections for each shard, in a router process of 512 MB, for ten minutes. */
@Tag("long")
@EnabledOnOs(OS.LINUX)
class SoakTest {
    private static final int CLIENTS = Integer.getInteger("neki.soak.clients", 10_000);
    private static final int MINUTES = Integer.getInteger("neki.soak.minutes", 10);
    private static final String RANGE = "SELECT count(*) FROM accounts WHERE id BETWEEN $1 AND $1 + 5";
    private static final int POOL = 20;
    private static final long MEGABYTE = 1 << 20;

    /** The mean time between one client's operations. */
    private static final Duration PAUSE = Duration.ofSeconds(Long.getLong("neki.soak.pause", 60));

    /** Every so many clients run a transfer at one instant, each minute, which is far more than the pools hold. */
    private static final int RUSH_EVERY = 100;

    private final LongAdder operations = new LongAdder();
    private final LongAdder connected = new LongAdder();
    private final Queue<String> errors = new ConcurrentLinkedQueue<>();
    private final Semaphore logins = new Semaphore(50);
    private volatile boolean stopping;

    @Test
    void manyClientsOnFewConnections() throws Exception {
        Path directory = Directories.temporary();
        try (Neki neki = Neki.up(
                List.of("-Xmx288m", "-XX:MaxDirectMemorySize=64m"),
                directory.resolve("cluster"),
                "secret",
                "--pool-size",
                "" + POOL,
                "--set",
                "fsync=off")) {
            SharedPostgres.execute(
                    neki.router(),
                    "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL)",
                    "SELECT __neki.shard_table('accounts')",
                    "INSERT INTO accounts SELECT n, 0 FROM generate_series(0, " + 2 * CLIENTS + ") n",
                    // One iteration, so that the test's own side of the logins costs little.
                    "CREATE ROLE app LOGIN PASSWORD '"
                            + ScramVerifier.compute("app", 1).format() + "'",
                    "GRANT ALL ON accounts TO app");
            List<Long> live = soak(neki);
            long resident = peakResident(neki.process());
            System.out.printf(
                    "%d operations; live heap by minute, in MB: %s; peak resident: %d MB%n",
                    operations.sum(),
                    live.stream().map(bytes -> bytes / MEGABYTE).toList(),
                    resident / MEGABYTE);
            assertThat(errors.stream().limit(10)).isEmpty();
            assertThat(value(neki.router(), "SELECT sum(balance) FROM accounts"))
                    .isZero();
            assertThat(resident).isLessThan(512 * MEGABYTE);
            assertThat(live.getLast()).isLessThan(live.getFirst() * 105 / 100);
        } finally {
            Directories.delete(directory);
        }
    }

    private List<Long> soak(Neki neki) throws InterruptedException {
        Endpoint app = neki.router().withLogin("app", "app");
        List<Thread> clients = IntStream.range(0, CLIENTS)
                .mapToObj(number -> Thread.startVirtualThread(() -> act(app, number)))
                .toList();
        List<Long> live = new ArrayList<>();
        try {
            while (connected.sum() < CLIENTS && errors.isEmpty()) {
                Thread.sleep(Duration.ofSeconds(1));
            }
            for (int minute = 0; minute < MINUTES && errors.isEmpty(); minute++) {
                Thread.sleep(Duration.ofMinutes(1));
                live.add(liveHeap(neki.process()));
                neki.printed().forEach((name, server) -> {
                    if (name.startsWith("shard")) {
                        assertThat(value(server, "SELECT count(*) FROM pg_stat_activity WHERE usename = 'app'"))
                                .isLessThanOrEqualTo(POOL);
                    }
                });
            }
            assertThat(errors.stream().limit(10)).isEmpty();
            assertThat(value(neki.router(), "SELECT count(*) FROM __neki.clients WHERE role = 'app'"))
                    .isGreaterThan(CLIENTS * 99L / 100);
        } finally {
            stopping = true;
            for (Thread client : clients) {
                LockSupport.unpark(client);
                client.join();
            }
        }
        return live;
    }

    private void act(Endpoint app, int number) {
        Random random = new Random(number);
        try {
            while (!stopping) {
                logins.acquireUninterruptibly();
                WireClient client;
                try {
                    client = WireClient.connect(app);
                    // A session is at its full size once it has used every shard.
                    run(client, RANGE, number);
                } finally {
                    logins.release();
                }
                connected.increment();
                try (client) {
                    do {
                        work(client, number, random);
                    } while (!stopping && random.nextInt(50) > 0);
                }
            }
        } catch (RuntimeException failure) {
            errors.add(failure.toString());
        }
    }

    private void work(WireClient client, int number, Random random) {
        boolean rushes = number % RUSH_EVERY == 0;
        long minute = Duration.ofMinutes(1).toMillis();
        long due = System.currentTimeMillis()
                + (rushes ? minute - System.currentTimeMillis() % minute : random.nextLong(2 * PAUSE.toMillis()));
        while (!stopping && System.currentTimeMillis() < due) {
            LockSupport.parkUntil(due);
        }
        if (stopping) {
            return;
        }
        int kind = rushes ? 0 : random.nextInt(100);
        if (kind < 10) {
            client.query("BEGIN").orThrow();
            run(client, "UPDATE accounts SET balance = balance - 1 WHERE id = $1", 2 * number);
            run(client, "UPDATE accounts SET balance = balance + 1 WHERE id = $1", 2 * number + 1);
            client.query("COMMIT").orThrow();
        } else if (kind < 15) {
            client.query("SET work_mem = '" + (4 + random.nextInt(2)) + "MB'").orThrow();
        } else if (kind < 25) {
            run(client, RANGE, number);
        } else if (kind < 50) {
            client.query("SELECT balance FROM accounts WHERE id = " + random.nextInt(CLIENTS))
                    .orThrow();
        } else {
            run(client, "SELECT balance FROM accounts WHERE id = $1", random.nextInt(CLIENTS));
        }
        operations.increment();
    }

    private static void run(WireClient client, String sql, int id) {
        client.run(new Request.Extended(sql, Values.ofText(Integer.toString(id)), false))
                .orThrow();
    }

    private static long value(Endpoint server, String sql) {
        try (WireClient client = WireClient.connect(server)) {
            return Long.parseLong(requireNonNull(Sql.value(client, sql)));
        }
    }

    /** The histogram collects all garbage first, and ends with the total. */
    private static long liveHeap(Process router) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        return number(
                Program.run(jcmd, Long.toString(router.pid()), "GC.class_histogram")
                        .output(),
                "Total +\\d+ +(\\d+)");
    }

    private static long peakResident(Process router) throws IOException {
        return 1024
                * number(Files.readString(Path.of("/proc", Long.toString(router.pid()), "status")), "VmHWM:\\s+(\\d+)");
    }

    private static long number(String text, String pattern) {
        return Long.parseLong(Pattern.compile(pattern)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }
}
