package dev.neki.conformance.transaction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.transaction.Tripwire.Step;
import dev.neki.server.embedded.Endpoint;
import dev.neki.sidecar.Limits;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Whatever is killed at whichever step of a commit, each transfer is wholly there or wholly gone. */
class CrashTest {
    private static final Duration PAUSE = Duration.ofMillis(20);
    private static final Duration LONG_PAUSE = Limits.DEFAULT.lease().plusMillis(500);
    private static final int HISTORY_ROUNDS =
            Integer.getInteger("neki.rounds", Boolean.getBoolean("neki.long") ? 12 : 1);
    private static final String EXPECTED_ERRORS = "lost|08...|57P0.|40001|55P03";
    private static final AtomicReference<Trap> TRAP = new AtomicReference<>();

    @TempDir
    private static Path directory;

    private static volatile CompletableFuture<Boolean> finishing = CompletableFuture.completedFuture(true);
    private static ProcessCluster cluster;

    private enum Victim {
        ROUTER,
        SIDECAR,
        POSTGRES
    }

    /** A kill that waits for a step, and then gives the action that brings its victim back. */
    private record Trap(Step step, Victim victim, int router, CompletableFuture<Runnable> sprung) {}

    @BeforeAll
    static void start() throws IOException {
        cluster = new ProcessCluster(directory, CrashTest::observe);
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    /** All transfers go through the first router. While it is dead, only the second can recover them. */
    @TestFactory
    Stream<DynamicTest> atEachStep() {
        return Stream.of(Victim.values())
                .flatMap(victim -> Stream.of(Step.values())
                        .map(step -> dynamicTest(victim + " " + step, () -> {
                            try (Bank bank = newBank(router(0))) {
                                bank.watch(router(1));
                                crash(bank, step, victim, 0);
                                audit(bank);
                            }
                        })));
    }

    /** A Bind folds the function, and so must come after the commit on the shards that have only prepared it. */
    @Test
    void aWriteFollowsAChangeOfSchemaThatOnlyTheDeciderHasCommitted() {
        String define =
                "CREATE OR REPLACE FUNCTION fixed() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN %d; END'";
        SharedPostgres.execute(
                router(0),
                define.formatted(1),
                "CREATE TABLE folded (id int PRIMARY KEY, n int)",
                "SELECT __neki.shard_table('folded')",
                "INSERT INTO folded SELECT generate_series(1, 30)");
        Sql.value(router(1), "UPDATE folded SET n = 0");
        CompletableFuture<Boolean> mayFinish = new CompletableFuture<>();
        finishing = mayFinish;
        CompletableFuture<String> change = Sql.meanwhile(() -> Sql.value(router(0), define.formatted(2)));
        try {
            Eventually.until(
                    () -> Sql.value(cluster.servers.getFirst().endpoint(), "SELECT fixed()")
                            .equals("2"),
                    () -> "the decider to commit");
        } finally {
            var unused = mayFinish.completeOnTimeout(true, 1500, TimeUnit.MILLISECONDS);
        }
        assertThat(Sql.value(router(1), "SELECT prosrc FROM pg_proc WHERE proname = 'fixed'"))
                .contains("2");
        Sql.value(router(1), "UPDATE folded SET n = fixed()");
        change.join();
        assertThat(Sql.value(router(1), "SELECT min(n) FROM folded")).isEqualTo("2");
    }

    @Tag("long")
    @Test
    void atRandomForTenMinutes() {
        Random random = new Random(1);
        long end = System.nanoTime() + Duration.ofMinutes(10).toNanos();
        int kills = 0;
        try (Bank bank = newBank(router(0), router(1))) {
            for (; System.nanoTime() - end < 0; kills++) {
                crash(bank, pick(random, Step.values()), pick(random, Victim.values()), random.nextInt(2));
                bank.awaitProgress(random.nextInt(600));
            }
            audit(bank);
            System.out.println(kills + " kills, " + bank);
        }
    }

    /** Each kind of party is killed in mid-commit, and routers and sidecars are paused for longer than a lease lasts. */
    @Test
    void noIsolationLevelShowsAnAnomalyUnderKillsAndPauses() throws Exception {
        List<ListAppend> levels = Stream.of("READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE")
                .map(level -> new ListAppend(router(0), level))
                .toList();
        AtomicBoolean running = new AtomicBoolean(true);
        BooleanSupplier more = () -> {
            LockSupport.parkNanos(PAUSE.toNanos());
            return running.get();
        };
        List<CompletableFuture<Void>> clients = IntStream.range(0, 2 * levels.size())
                .mapToObj(seed -> CompletableFuture.runAsync(
                        () -> levels.get(seed / 2).play(router(seed % 2), new Random(seed), more),
                        Thread::startVirtualThread))
                .toList();
        try {
            Random random = new Random(2);
            for (int round = 0; round < HISTORY_ROUNDS; round++) {
                for (Victim victim : Victim.values()) {
                    awaitCommits(levels);
                    kill(pick(random, Step.values()), victim, random.nextInt(2));
                }
                awaitCommits(levels);
                List<ProcessCluster.Member> members = round % 2 == 0 ? cluster.routers : cluster.sidecars;
                members.get(random.nextInt(members.size())).pause(LONG_PAUSE);
            }
            awaitCommits(levels);
        } finally {
            running.set(false);
        }
        clients.forEach(CompletableFuture::join);
        awaitRecovery();
        assertThat(levels).allSatisfy(lists -> {
            assertThat(lists.anomalies(router(1))).isEmpty();
            assertThat(lists.faults()).allMatch(state -> state.matches(EXPECTED_ERRORS));
        });
    }

    private static void awaitCommits(List<ListAppend> levels) {
        for (ListAppend lists : levels) {
            int wanted = lists.commits() + 5;
            Eventually.until(() -> lists.commits() >= wanted, () -> "commits, after " + lists.faults());
        }
    }

    private static <T> T pick(Random random, T[] choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static Bank newBank(Endpoint... routers) {
        Bank.createSharded(routers[0]);
        return Bank.open(PAUSE, routers);
    }

    private static void crash(Bank bank, Step step, Victim victim, int router) {
        bank.awaitProgress(5);
        kill(step, victim, router);
        bank.awaitProgress(10);
    }

    /** Kills a party when some commit reaches the step, and starts it again. */
    private static void kill(Step step, Victim victim, int router) {
        Trap trap = new Trap(step, victim, router, new CompletableFuture<>());
        TRAP.set(trap);
        trap.sprung().orTimeout(2, TimeUnit.MINUTES).join().run();
    }

    private static void observe(Step step, int shard) {
        if (step == Step.FINISHING) {
            finishing.join();
        }
        Trap trap = TRAP.get();
        if (trap == null || trap.step() != step || !TRAP.compareAndSet(trap, null)) {
            return;
        }
        if (trap.victim() == Victim.POSTGRES) {
            cluster.servers.get(shard).kill();
            trap.sprung().complete(cluster.servers.get(shard)::restart);
        } else {
            var member =
                    trap.victim() == Victim.ROUTER ? cluster.routers.get(trap.router()) : cluster.sidecars.get(shard);
            member.kill();
            trap.sprung().complete(member::restart);
        }
    }

    private static void audit(Bank bank) {
        bank.close();
        awaitRecovery();
        bank.audit(router(1));
        assertThat(bank.errors().keySet()).allMatch(state -> state.matches(EXPECTED_ERRORS));
    }

    private static void awaitRecovery() {
        Eventually.until(
                () -> cluster.servers.stream()
                        .allMatch(server -> Sql.value(server.endpoint(), "SELECT count(*) FROM pg_prepared_xacts")
                                .equals("0")),
                () -> "the prepared transactions to end");
    }

    private static Endpoint router(int index) {
        return cluster.routers.get(index).endpoint();
    }
}
