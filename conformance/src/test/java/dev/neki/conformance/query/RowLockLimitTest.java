package dev.neki.conformance.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Workers that take rows under a LIMIT get the rows that they get on Postgres, and lock no others. */
class RowLockLimitTest {
    private static final String[] SCHEMA = {
        "CREATE TABLE lanes (id int PRIMARY KEY, open boolean NOT NULL)",
        "CREATE TABLE jobs (id bigint PRIMARY KEY, lane int, rank int NOT NULL, taken boolean NOT NULL DEFAULT false)",
        "CREATE TABLE steps (tenant varchar(9), n int, rank int NOT NULL, PRIMARY KEY (tenant, n))",
        "CREATE SEQUENCE tickets",
        "INSERT INTO lanes SELECT n, n <> 2 FROM generate_series(1, 4) n",
        "INSERT INTO jobs SELECT n, nullif(n % 5, 0), n * 37 % 401 FROM generate_series(1, 400) n",
        "INSERT INTO steps SELECT 't' || n % 7, n / 7, n * 37 % 401 FROM generate_series(1, 400) n"
    };

    private static Endpoint postgres;
    private static Endpoint router;

    @BeforeAll
    static void load() {
        postgres = SharedPostgres.freshDatabase(SCHEMA);
        router = SharedCluster.BY_ID.freshDatabase(SCHEMA);
        try (WireClient client = WireClient.connect(router)) {
            Sql.value(client, "SELECT __neki.shard_table('jobs', 'id'), __neki.shard_table('steps', 'tenant')");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id FROM jobs ORDER BY rank LIMIT 10 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM jobs ORDER BY rank DESC LIMIT 70 FOR NO KEY UPDATE SKIP LOCKED",
                "SELECT id FROM jobs WHERE rank < 12 ORDER BY rank LIMIT 5 FOR UPDATE SKIP LOCKED",
                "SELECT rank FROM jobs ORDER BY rank LIMIT 2 OFFSET 3 FOR UPDATE SKIP LOCKED",
                "SELECT id FROM jobs ORDER BY id LIMIT NULL FOR UPDATE SKIP LOCKED",
                "SELECT id FROM jobs ORDER BY id LIMIT 0 FOR UPDATE",
                "SELECT id FROM jobs ORDER BY rank LIMIT 3 FOR SHARE",
                "SELECT id FROM jobs WHERE pg_try_advisory_xact_lock(id) ORDER BY id LIMIT 3 FOR KEY SHARE",
                "SELECT nextval('tickets') * 0 + id FROM jobs ORDER BY rank LIMIT 2 FOR UPDATE SKIP LOCKED",
                "SELECT tenant || n FROM steps ORDER BY rank LIMIT 9 FOR UPDATE SKIP LOCKED",
                "SELECT j.id FROM lanes l JOIN jobs j ON l.id = j.lane WHERE l.open ORDER BY j.rank LIMIT 4 FOR UPDATE OF j SKIP LOCKED",
                "SELECT id FROM jobs WHERE lane IS NULL OR lane IN (SELECT id FROM lanes WHERE open FOR UPDATE SKIP LOCKED)"
                        + " ORDER BY rank LIMIT 1 FOR UPDATE SKIP LOCKED",
                "UPDATE jobs SET taken = true WHERE id = (SELECT id FROM jobs WHERE NOT taken ORDER BY rank LIMIT 1 FOR UPDATE SKIP LOCKED)"
                        + " RETURNING id",
                "WITH gone AS (DELETE FROM jobs WHERE id IN (SELECT id FROM jobs ORDER BY rank LIMIT 6 FOR UPDATE SKIP LOCKED) RETURNING id)"
                        + " SELECT id FROM gone ORDER BY id",
                "WITH next AS (SELECT id FROM jobs ORDER BY rank LIMIT 1 FOR UPDATE SKIP LOCKED)"
                        + " UPDATE jobs SET taken = true FROM next WHERE jobs.id = next.id RETURNING jobs.id"
            })
    void threeWorkersShareTheRows(String take) {
        assertThat(takenAndLocked(router, take)).isEqualTo(takenAndLocked(postgres, take));
    }

    @Test
    void aRowThatNoLongerMatchesAfterTheWaitMakesWayForTheNext() {
        assertThat(takenAfterWait(router)).hasSize(3).isEqualTo(takenAfterWait(postgres));
    }

    private static List<List<String>> takenAndLocked(Endpoint server, String take) {
        try (WireClient first = WireClient.connect(server);
                WireClient second = WireClient.connect(server);
                WireClient third = WireClient.connect(server);
                WireClient observer = WireClient.connect(server)) {
            List<WireClient> workers = List.of(first, second, third);
            List<List<String>> rows = new ArrayList<>();
            for (WireClient worker : workers) {
                Sql.value(worker, "BEGIN; SET LOCAL enable_seqscan = off");
                rows.add(Sql.column(worker, take));
            }
            for (String table : List.of("jobs", "steps")) {
                List<String> locked =
                        new ArrayList<>(Sql.column(observer, "SELECT rank FROM " + table + " ORDER BY rank"));
                locked.removeAll(Sql.column(observer, "SELECT rank FROM " + table + " FOR UPDATE SKIP LOCKED"));
                rows.add(locked);
            }

            workers.forEach(worker -> Sql.value(worker, "ROLLBACK"));
            return rows;
        }
    }

    private static List<String> takenAfterWait(Endpoint server) {
        try (WireClient holder = WireClient.connect(server);
                WireClient waiter = WireClient.connect(server)) {
            Sql.value(holder, "BEGIN; UPDATE jobs SET taken = true WHERE rank = 2");
            CompletableFuture<List<String>> taken = Sql.meanwhile(
                    () -> Sql.column(waiter, "SELECT id FROM jobs WHERE NOT taken ORDER BY rank LIMIT 3 FOR UPDATE"));
            Eventually.until(() -> !Sql.column(holder, "SELECT pid FROM pg_locks WHERE NOT granted")
                    .isEmpty());
            Sql.value(holder, "COMMIT");
            List<String> rows = taken.join();
            Sql.value(holder, "UPDATE jobs SET taken = false WHERE taken");
            return rows;
        }
    }
}
