package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Sidecar;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The cap, the queue and the life of connections. */
class PoolTest extends TransportContract {
    @Test
    void manyClientsOnSeveralLoopsAndRolesStayUnderTheCap() {
        rig.start(3);
        String count =
                "SELECT current_user || ' ' || (count(*) <= 3) FROM pg_stat_activity WHERE usename IN ('pool_a', 'pool_b')";
        Eventually.until(() -> rig.count("pg_stat_activity WHERE usename IN ('pool_a', 'pool_b')") == 0);
        List<Transcript> replies = IntStream.range(0, 300)
                .mapToObj(number -> rig.borrower(number % 3 == 0 ? Rig.ROLE_B : Rig.ROLE_A, number % 2)
                        .run(count))
                .toList();
        for (int number = 0; number < replies.size(); number++) {
            assertThat(replies.get(number).value()).isEqualTo(number % 3 == 0 ? "pool_b true" : "pool_a true");
        }
        assertThat(rig.clientPool().loans()).isEqualTo(300);
    }

    @Test
    void oneConnectionMovesBetweenLoops() {
        rig.start(1);
        String pid = rig.borrower().pid();
        for (int round = 1; round < 10; round++) {
            assertThat(rig.borrower(Rig.ROLE_A, round % 2).pid()).isEqualTo(pid);
        }
    }

    @Test
    void waitersAreServedInOrder() {
        Sidecar sidecar = rig.start(1);
        Borrower holder = rig.borrower();
        holder.keep = true;
        assertThat(holder.send(List.of()).ending()).isEqualTo("ready I");
        assertThat(Waiting.result(sidecar.backends()))
                .singleElement()
                .extracting("role", "owner")
                .containsExactly("pool_a", 1L);
        List<Transcript> replies = new ArrayList<>();
        for (int number = 0; number < 5; number++) {
            replies.add(rig.borrower().run("INSERT INTO items SELECT count(*) FROM items RETURNING id"));
            Eventually.until(() -> rig.clientPool().waiting() == replies.size());
        }
        holder.keep = false;
        holder.send(List.of()).await();
        assertThat(replies).extracting(Transcript::value).containsExactly("0", "1", "2", "3", "4");
        assertThat(Waiting.result(sidecar.backends())).extracting("owner").containsExactly(0L);
    }

    @Test
    void theReserveIsForSessionsThatHoldAnotherConnection() {
        Sidecar sidecar = rig.start(8);
        List<Borrower> first =
                IntStream.range(0, 7).mapToObj(number -> rig.borrower()).toList();
        first.forEach(borrower -> borrower.query("BEGIN").await());
        Transcript newcomer = rig.borrower().run("SELECT 1");
        Eventually.until(() -> rig.clientPool().waiting() == 1);
        assertThat(Waiting.result(sidecar.waiters()))
                .singleElement()
                .extracting("owner", "holdsOthers")
                .containsExactly(8L, false);
        Borrower holder = rig.borrower();
        holder.holdsOthers = true;
        assertThat(holder.run("SELECT 2").value()).isEqualTo("2");
        Waiting.assertPending(newcomer.end);
        first.getFirst().query("COMMIT").await();
        assertThat(newcomer.value()).isEqualTo("1");
    }

    @Test
    void aConnectionThatHasLoadedALibraryServesNobodyElse() {
        rig.start(1);
        Borrower loader = rig.borrower(Rig.INTERNAL, 0);
        loader.keep = true;
        String pid = loader.pid();
        loader.keep = false;
        assertThat(loader.query("LOAD 'plpgsql'").state()).isEqualTo("ok");
        Eventually.until(() -> rig.count("pg_stat_activity WHERE pid = " + pid) == 0);
    }

    @Test
    void aFullPoolTimesOutAndLeavesTheRouterItsOwnSlots() {
        rig.start(Limits.builder().clientConnections(1).queueTimeout(Duration.ofMillis(100)));
        rig.borrower().query("BEGIN").await();
        Transcript late = rig.borrower().run("SELECT 1");
        assertThat(late.ending()).isEqualTo("failed 53300 unsent");
        assertThat(late.error.message()).isEqualTo("no connection to shard1 became free in 100 ms");
        assertThat(rig.clientPool().timeouts()).isOne();
        assertThat(rig.borrower(Rig.INTERNAL, 0).run("SELECT 1").value()).isEqualTo("1");
    }

    @Test
    void theLongestIdleConnectionMakesRoom() {
        Sidecar sidecar = rig.start(2);
        rig.borrower(Rig.ROLE_A, 0).pid();
        rig.borrower(Rig.ROLE_B, 0).pid();
        Login elsewhere = new Login.Client("postgres", "pool_a", ((Login.Client) Rig.ROLE_A).clientKey());
        assertThat(rig.borrower(elsewhere, 0).run("SELECT current_database()").value())
                .isEqualTo("postgres");
        assertThat(Waiting.result(sidecar.backends()))
                .extracting(backend -> backend.role() + "@" + backend.database())
                .containsExactlyInAnyOrder("pool_b@" + Rig.DATABASE.database(), "pool_a@postgres");
        assertThat(rig.clientPool().evicted()).isOne();
    }

    @Test
    void aConnectionRetiresAfterItsUses() {
        rig.start(Limits.builder().clientConnections(1).maxUses(2));
        Borrower client = rig.borrower();
        String pid = client.pid();
        assertThat(client.pid()).isEqualTo(pid);
        assertThat(client.pid()).isNotEqualTo(pid);
    }

    @Test
    void anIdleConnectionRetires() {
        rig.start(Limits.builder().idleTimeout(Duration.ofMillis(10)));
        String pid = rig.borrower().pid();
        Eventually.until(() -> rig.count("pg_stat_activity WHERE pid = " + pid) == 0
                && rig.clientPool().open() == 0);
    }

    @Test
    void anOldConnectionRetiresButNotInATransaction() {
        rig.start(Limits.builder().maxAge(Duration.ofMillis(1)));
        Borrower client = rig.borrower();
        String pid = client.after(List.of("BEGIN"), "SELECT pg_backend_pid() FROM pg_sleep(0.15)")
                .value();
        assertThat(client.query("SELECT pg_backend_pid(); COMMIT").value()).isEqualTo(pid);
        assertThat(client.pid()).isNotEqualTo(pid);
    }

    @Test
    void aDeadConnectionIsReplaced() {
        rig.start(1);
        Borrower client = rig.borrower();
        String pid = client.pid();
        rig.execute("SELECT pg_terminate_backend(" + pid + ")");
        Eventually.until(() -> rig.clientPool().open() == 0);
        assertThat(client.pid()).isNotEqualTo(pid);
    }

    @Test
    void closeIdleTakesBorrowedConnectionsWhenTheyComeBack() {
        Sidecar sidecar = rig.start(2);
        Borrower busy = rig.borrower();
        String borrowed =
                busy.after(List.of("BEGIN"), "SELECT pg_backend_pid()").value();
        String idle = rig.borrower().pid();
        Waiting.result(sidecar.closeIdle(Rig.DATABASE.database()));
        assertThat(rig.count("pg_stat_activity WHERE pid = " + idle)).isZero();
        assertThat(busy.query("COMMIT").state()).isEqualTo("ok");
        assertThat(busy.pid()).isNotIn(borrowed, idle);
    }

    @Test
    void aSidecarThatCannotServeSaysWhy() {
        Sidecar greedy = rig.open(
                Rig.address(Rig.DATABASE),
                Limits.builder().clientConnections(100_000).build());
        assertThatThrownBy(() -> Waiting.result(greedy.ready()))
                .hasMessageContaining("the sidecar of shard1 needs 100013 connections, but max_connections leaves");
        assertThat(new Borrower(greedy, Rig.loop(0), 1, Rig.ROLE_A)
                        .run("SELECT 1")
                        .ending())
                .isEqualTo("failed 53400 unsent");
        Sidecar locked = rig.open(Rig.address(Rig.DATABASE.withLogin("postgres", "wrong")), Limits.DEFAULT);
        assertThat(Waiting.state(locked.ready())).isEqualTo("28P01");
    }
}
