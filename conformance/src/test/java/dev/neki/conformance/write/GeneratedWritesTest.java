package dev.neki.conformance.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Compares random writes on random schemas with Postgres: each reply, and after each write all tables. */
class GeneratedWritesTest {
    private static final int WRITES_PER_SCHEMA = 16;
    private static final List<String> CONTENTS = Stream.concat(
                    RandomSchema.TABLES.stream(), RandomSchema.RESULTS.stream())
            .map(table -> "SELECT * FROM " + table)
            .toList();

    @Test
    void aFewSchemas() {
        compare(Long.getLong("neki.seed", 0), Integer.getInteger("neki.schemas", 3));
    }

    @Tag("long")
    @Test
    void manySchemas() {
        compare(1000, 300);
    }

    private static void compare(long firstSeed, int schemas) {
        List<String> differences = new ArrayList<>();
        List<String> refusals = new ArrayList<>();
        try (WireClient router = WireClient.connect(SharedCluster.BY_ID.freshDatabase());
                WireClient postgres =
                        WireClient.connect(SharedPostgres.freshDatabase(PlacedScriptsTest.NO_PLACEMENT))) {
            for (long seed = firstSeed; seed < firstSeed + schemas; seed++) {
                String name = "seed " + seed + ": ";
                play(new Random(seed * 7919), router, postgres, refusals)
                        .ifPresent(difference -> differences.add(name + difference));
            }
        }
        System.out.printf("%d of %d writes refused%n", refusals.size(), schemas * WRITES_PER_SCHEMA);
        new TreeMap<>(refusals.stream().collect(Collectors.groupingBy(message -> message, Collectors.counting())))
                .forEach((message, times) -> System.out.println(times + " " + message));
        assertThat(differences)
                .withFailMessage("%s", String.join("\n\n", differences))
                .isEmpty();
        assertThat(refusals.size()).isLessThan(schemas * WRITES_PER_SCHEMA / 5);
    }

    /** Returns the first difference, with the schema. A write that the router refuses is left out on Postgres. */
    private static Optional<String> play(Random random, WireClient router, WireClient postgres, List<String> refusals) {
        List<String> schema = new RandomSchema(random).statements();
        for (String sql : schema) {
            postgres.query(sql).orThrow();
            router.query(sql).orThrow();
        }
        RandomWrites writes = new RandomWrites(random);
        for (int number = 0; number < WRITES_PER_SCHEMA; number++) {
            Request request = writes.next();
            boolean forced = random.nextInt(3) == 0;
            router.query(forced ? "SET __neki.force_plan = rows" : "RESET __neki.force_plan")
                    .orThrow();
            Reply reply = router.run(request);
            if (reply.error() != null && reply.error().sqlState().equals("0A000")) {
                refusals.add(reply.error().message().replaceAll("\"\\w+\"", "…"));
                continue;
            }
            Optional<String> difference = Stream.concat(
                            Stream.of(difference(request.sql(), reply, postgres.run(request))),
                            CONTENTS.stream().map(sql -> difference(sql, router.query(sql), postgres.query(sql))))
                    .flatMap(Optional::stream)
                    .findFirst();
            if (difference.isPresent()) {
                return Optional.of(
                        difference.get() + "\n  after " + request.sql() + (forced ? " (row by row)" : "") + "\n  on "
                                + schema.stream()
                                        .filter(sql -> sql.matches(".*(TRIGGER|__neki|FOREIGN|HASH).*"))
                                        .collect(Collectors.joining("; ")));
            }
        }
        Reply faults = router.query("SELECT * FROM __neki.verify()").orThrow();
        // A trigger that overrules a foreign key's action breaks that key in Postgres too, and the tables are alike.
        boolean overrules = schema.stream().anyMatch(sql -> sql.matches(".* ON child .*(keep|skip)\\(\\)"));
        return Comparison.rows(faults, false).stream()
                .filter(fault -> !(overrules && fault.contains("rows refer to keys that no row has")))
                .findFirst();
    }

    /** If several rows violate a constraint, the error's detail names whichever was read first. */
    private static Optional<String> difference(String sql, Reply router, Reply postgres) {
        if (router.error() != null
                && postgres.error() != null
                && router.error().message().equals(postgres.error().message())) {
            return Optional.empty();
        }
        Outcome outcome = Comparison.of(sql, router, postgres);
        return outcome.equals(Outcome.SAME) ? Optional.empty() : Optional.of(outcome.detail());
    }
}
