package dev.neki.conformance.reads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** Every query gives Postgres's reply, whichever way it is planned. {@code -Dneki.queries} sets the long run's size. */
class GeneratedQueriesTest {
    private static final List<String> FORCED =
            List.of("", "", "", "hash", "merge", "nested_loop", "batched", "adaptive", "apply", "apply", "finish");

    private static final int SHOWN = 5;
    private static final int CLIENTS = 4;
    private static final int LONG_RUN_SCHEMAS = 50;

    /** Queries that are planned one way and share a transaction, or none, which saves most round trips. */
    private static final int RUN = 5;

    private static final AtomicInteger COMPARED = new AtomicInteger();
    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final Endpoint ROUTER = SharedCluster.BY_ID.freshDatabase();
    private static final Endpoint POSTGRES = SharedPostgres.freshDatabase();

    @Property(tries = 3, seed = "4", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void someQueries(@ForAll long seed) {
        compare(seed + Long.getLong("neki.seed", 0), Integer.getInteger("neki.queries", 360) / 3, false);
    }

    @Property(tries = 2, seed = "9", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void someQueriesThatCallFunctions(@ForAll long seed) {
        compare(seed + Long.getLong("neki.seed", 0), Integer.getInteger("neki.queries", 200) / 2, true);
    }

    @Tag("long")
    @Property(tries = LONG_RUN_SCHEMAS, seed = "18", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
    void manyQueries(@ForAll long seed) {
        int count = Integer.getInteger("neki.queries", 100_000);
        compare(seed + count, count / LONG_RUN_SCHEMAS, false);
        System.out.println(COMPARED + " queries compared");
    }

    private static void compare(long seed, int count, boolean callsFunctions) {
        String schema = "generated_" + SCHEMAS.incrementAndGet();
        List<String> tables = new ArrayList<>(RandomTables.statements(new Dice(seed)));
        if (callsFunctions) {
            tables.addAll(List.of(RandomQuery.FUNCTIONS, "SELECT __neki.shard_table('anywhere')"));
        }
        String create = "CREATE SCHEMA " + schema + "; SET search_path = " + schema + ";";
        SharedPostgres.execute(ROUTER, create + String.join(";", tables));
        SharedPostgres.execute(
                POSTGRES,
                create + tables.stream().filter(sql -> !sql.contains("__neki")).collect(Collectors.joining(";")));
        List<String> differences;
        try (ExecutorService threads = Executors.newFixedThreadPool(CLIENTS)) {
            differences = IntStream.range(0, CLIENTS)
                    .mapToObj(client -> CompletableFuture.supplyAsync(
                            () -> ask(new Dice(seed * CLIENTS + client), schema, count / CLIENTS, callsFunctions),
                            threads))
                    .toList()
                    .stream()
                    .flatMap(client -> client.join().stream())
                    .sorted(Comparator.comparingInt(String::length))
                    .toList();
        }
        assertThat(differences.stream().limit(SHOWN))
                .as("%d differences after%n%s;%n", differences.size(), String.join(";\n", tables))
                .isEmpty();
    }

    private static List<String> ask(Dice dice, String schema, int count, boolean callsFunctions) {
        List<String> differences = new ArrayList<>();
        try (WireClient router = WireClient.connect(ROUTER);
                WireClient postgres = WireClient.connect(POSTGRES)) {
            router.query("SET search_path = " + schema).orThrow();
            postgres.query("SET search_path = " + schema + "; SET jit = off").orThrow();
            for (int done = 0; done < count; ) {
                done += compareRun(dice, callsFunctions, router, postgres, differences);
            }
        }
        return differences;
    }

    /** Returns how many queries it has compared. */
    private static int compareRun(
            Dice dice, boolean callsFunctions, WireClient router, WireClient postgres, List<String> differences) {
        String forced = dice.among(FORCED) + (dice.oneIn(4) ? " spill" : "");
        boolean inTransaction = dice.oneIn(5);
        router.query("SET __neki.force_plan = '" + forced + "'").orThrow();
        List<WireClient> enclosed = inTransaction ? List.of(router, postgres) : List.of();
        enclosed.forEach(client -> client.query("BEGIN").orThrow());
        int done = 0;
        while (done < RUN) {
            String sql = new RandomQuery(dice, callsFunctions).statement();
            Reply expected = postgres.query(sql);
            // Postgres itself rejects some, such as a FULL JOIN whose condition folds to one that it cannot hash.
            if (expected.error() != null) {
                break;
            }
            Outcome outcome = Comparison.of(sql, router.query(sql), expected);
            done++;

            if (!outcome.equals(Outcome.SAME)) {
                differences.add("forced '%s', in a transaction %s: %s".formatted(forced, inTransaction, outcome));
                break;
            }
        }
        enclosed.forEach(client -> client.query("ROLLBACK").orThrow());
        COMPARED.addAndGet(done);
        return done;
    }
}
