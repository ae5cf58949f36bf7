package dev.neki.conformance.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Limits;
import dev.neki.sidecar.PoolStatistics;
import dev.neki.sidecar.Sidecar;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Clients that cancel, quit, die and leave state behind share a small pool with careful ones, who notice nothing. */
@Tag("long")
class ChaosTest extends TransportContract {
    private static final int CLIENTS = 12;
    private static final int ROUNDS = 300;
    private static final String WHO =
            "SELECT concat_ws(' ', current_user, current_setting('application_name'), to_regclass('litter'), $1::text)";

    @Test
    void everyCarefulRequestGetsItsOwnAnswer() {
        Sidecar sidecar =
                rig.start(Limits.builder().clientConnections(3).maxUses(200).preparedStatements(4));
        try (ExecutorService threads = Executors.newFixedThreadPool(CLIENTS)) {
            IntStream.range(0, CLIENTS)
                    .mapToObj(client -> CompletableFuture.runAsync(() -> play(sidecar, client), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        Eventually.until(() -> {
            PoolStatistics pool = rig.clientPool();
            return pool.idle() == pool.open() && pool.waiting() == 0;
        });
        assertThat(rig.count("items")).isZero();
    }

    private static void play(Sidecar sidecar, int number) {
        Random random = new Random(number);
        for (int round = 0; round < ROUNDS; round++) {
            boolean roleB = number % 4 == 0;
            Borrower client = new Borrower(sidecar, Rig.loop(number % 2), number + 1, roleB ? Rig.ROLE_B : Rig.ROLE_A);
            client.settings = Map.of("application_name", "client" + number % 3);
            client.epoch = 1;
            if (misbehave(sidecar, client, random, number)) {
                assertThat(client.run(WHO, "round" + round).value())
                        .isEqualTo("%s client%d round%d", roleB ? "pool_b" : "pool_a", number % 3, round);
            }
            client.use(Conversation::close);
        }
    }

    /** Returns whether the client is still there. */
    private static boolean misbehave(Sidecar sidecar, Borrower client, Random random, int number) {
        switch (random.nextInt(12)) {
            case 0, 1 -> {
                Transcript brief = client.run("SELECT pg_sleep($1)", "0.00" + random.nextInt(4));
                client.use(Conversation::cancel);
                assertThat(brief.state()).isIn("ok", "57014");
            }
            case 2 -> {
                client.after(List.of("BEGIN"), "INSERT INTO items VALUES ($1)", Integer.toString(number));
                return false;
            }
            case 3 -> {
                client.dirties = true;
                assertThat(client.query("CREATE TEMP TABLE litter (); SET application_name = 'mine'")
                                .state())
                        .isEqualTo("ok");
                client.dirties = false;
                return false;
            }
            case 4 ->
                assertThat(client.run("SELECT pg_terminate_backend(pg_backend_pid())")
                                .state())
                        .isEqualTo("57P01");
            case 5 -> {
                Lease change = Waiting.result(sidecar.announceEpochChange(Rig.DATABASE.database()));
                assertThat(client.run("SELECT missing" + random.nextInt(9)).state())
                        .isEqualTo("42703");
                assertThat(Waiting.result(change.release())).isTrue();
            }
            case 6 -> {
                client.use(Conversation::pause);
                client.run("SELECT generate_series(1, 100000)");
                return false;
            }
            default -> {
                String value = Integer.toString(random.nextInt(9));
                assertThat(client.run("SELECT " + value).value()).isEqualTo(value);
            }
        }
        return true;
    }
}
