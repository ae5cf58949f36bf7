package dev.neki.conformance.integrity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Values;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A repeated INSERT that is a whole transaction goes to all of its shards at once, and still means what it does on Postgres. */
class OneShotInsertTest {
    private static final int INSERTS = Integer.getInteger("neki.inserts", 400);

    private static final String SCHEMA = """
            CREATE TABLE plain (id int PRIMARY KEY); INSERT INTO plain SELECT generate_series(1, 90);
            CREATE TABLE a (id int PRIMARY KEY, login varchar(3) UNIQUE, token uuid, n smallint CHECK (n <> 7),
                UNIQUE NULLS NOT DISTINCT (token, n));
            CREATE TABLE b (id bigserial PRIMARY KEY, parent bigint REFERENCES a, other int REFERENCES plain, slug text UNIQUE,
                previous bigint REFERENCES b);
            CREATE TABLE c (id int PRIMARY KEY, n int NOT NULL)""";

    @ParameterizedTest
    @EnumSource(names = {"BY_ID", "BY_ID_TCP"})
    void randomInsertsGivePostgresRepliesAndRows(SharedCluster cluster) {
        KeyDatabase database = KeyDatabase.on(cluster, SCHEMA);
        long seed = Long.getLong("neki.seed", 1);

        assertThat(transcript(database.router(), seed))
                .containsExactlyElementsOf(transcript(SharedPostgres.freshDatabase(SCHEMA), seed));
        assertThat(database.problems()).isEmpty();
        for (int shard = 1; shard <= 4; shard++) {
            try (WireClient direct = WireClient.connect(database.shard(shard))) {
                assertThat(direct.query("TABLE __neki.key_changes").orThrow().rows())
                        .isEmpty();
            }
        }
    }

    @Test
    void itNeedsNoNoteOfACaptureTrigger() {
        KeyDatabase database = KeyDatabase.on(SharedCluster.BY_ID, SCHEMA);
        try (WireClient client = WireClient.connect(database.router());
                WireClient direct = WireClient.connect(database.shard(1))) {
            String insert = "INSERT INTO a VALUES (%d, '%1$d', NULL, %1$d)";
            IntStream.range(100, 130)
                    .forEach(id -> client.query(insert.formatted(id)).orThrow());
            client.query("SET lock_timeout = '2s'");
            direct.query("BEGIN; LOCK __neki.key_changes").orThrow();

            IntStream.range(130, 150)
                    .forEach(id -> client.query(insert.formatted(id)).orThrow());
        }
    }

    @Test
    void aClientCannotSilenceTheCaptureTriggers() {
        KeyDatabase database = KeyDatabase.on(SharedCluster.BY_ID, SCHEMA, "INSERT INTO a VALUES (2, 'x', NULL, 1)");
        try (WireClient client = WireClient.connect(database.router())) {
            client.query("BEGIN; SET LOCAL lock_timeout = '101ms'").orThrow();

            Diagnostic error = client.query("/*permits */ /*keys sent*/ INSERT INTO a VALUES (6, 'x', NULL, 2)")
                    .error();

            assertThat(error).extracting(Diagnostic::sqlState).isEqualTo("23505");
        }
    }

    private static List<String> transcript(Endpoint server, long seed) {
        Random random = new Random(seed);
        List<String> lines = new ArrayList<>();
        try (WireClient client = WireClient.connect(server)) {
            for (int count = 0; count < INSERTS; count++) {
                Request.Extended insert = anyInsert(random, count);
                Reply reply = client.run(insert);
                Diagnostic error = reply.error();
                lines.add(count + " " + insert.sql() + " => "
                        + (error == null
                                ? KeyDatabase.rows(reply) + " " + reply.tags()
                                : error.sqlState() + " " + error.message() + " " + error.detail()));
            }
            for (String table : List.of("a", "b", "c")) {
                lines.addAll(KeyDatabase.rows(client.query("SELECT * FROM " + table + " ORDER BY id")));
            }
        }
        return lines;
    }

    /** Each insert has at most one fault, since the order in which keys across shards are checked is not Postgres's. */
    private static Request.Extended anyInsert(Random random, int count) {
        int fault = random.nextInt(40);
        String id = Integer.toString(count);
        String earlier = Integer.toString(random.nextInt(count + 1));
        String token = "%032x".formatted(count);
        return switch (count < 30 ? 0 : random.nextInt(3)) {
            case 0 ->
                extended(
                        "INSERT INTO a VALUES ($1, $2, $3, $4) RETURNING *",
                        fault == 0 ? earlier : id,
                        switch (fault) {
                            case 1 -> earlier;
                            case 2 -> earlier + "    ";
                            case 3 -> "long";
                            case 4 -> null;
                            case 5 -> "\"\\é";
                            default -> id;
                        },
                        fault == 6 || fault == 7 ? null : fault == 8 ? "{" + token + "}" : token,
                        fault == 6 ? null : fault == 9 ? "7" : fault == 10 ? "70000" : " +1");
            case 1 ->
                extended(
                        "INSERT INTO b (parent, other, slug, previous) VALUES ($1, $2, $3, $4) RETURNING id",
                        fault == 0 ? "-1" : fault == 1 ? null : Integer.toString(random.nextInt(3)),
                        fault == 2 ? "99" : Integer.toString(1 + random.nextInt(90)),
                        fault == 3 || fault == 4 ? "taken" : "slug " + id,
                        fault == 5 ? "-1" : fault > 30 ? "1" : null);
            default ->
                extended(
                        "INSERT INTO c VALUES ($1, 1), ($2, 2), ($3, $4) RETURNING id",
                        id + "1",
                        fault == 0 ? earlier + "2" : id + "2",
                        id + "3",
                        fault == 1 ? null : "3");
        };
    }

    private static Request.Extended extended(String sql, @Nullable String... values) {
        return new Request.Extended(sql, Values.ofText(values), false);
    }
}
