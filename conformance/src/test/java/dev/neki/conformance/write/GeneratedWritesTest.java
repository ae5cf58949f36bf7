package dev.neki.conformance.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Compares random writes on random schemas with Postgres: each reply with its notices, and after each write all tables. */
class GeneratedWritesTest {
    private static final int COMMITS_PER_SCHEMA = 4;
    private static final List<String> LEVELS = List.of("", "stages", "triggers", "rows");

    /** The errors that a row causes. Postgres raises 55000, for a deferrable arbiter, only when a row has got that far. */
    private static final Set<String> VIOLATIONS =
            Set.of("21000", "23001", "23503", "23505", "23514", "42501", "44000", "55000");

    private final Map<String, Integer> refusals = new TreeMap<>();
    private final List<String> differences = new ArrayList<>();
    private int writes;
    private int errors;
    private int otherViolations;

    @Test
    void aFewSchemas() {
        compare(
                Long.getLong("neki.seed", 0),
                Integer.getInteger("neki.schemas", 2),
                Integer.getInteger("neki.writes", 60));
    }

    @Tag("long")
    @Test
    void manySchemas() {
        compare(1000, 200, 60);
    }

    private void compare(long firstSeed, int schemas, int writesPerSchema) {
        // A new database costs more than the writes of one schema, so all schemas take turns in one.
        Endpoint database = SharedCluster.BY_ID.freshDatabase();
        try (WireClient router = WireClient.connect(database);
                WireClient postgres =
                        WireClient.connect(SharedPostgres.freshDatabase(PlacedScriptsTest.NO_PLACEMENT))) {
            Servers both = new Servers(router, postgres);
            both.run(String.join("; ", RandomSchema.common()));
            String topology = router.query("SELECT __neki.get_data_topology()")
                    .orThrow()
                    .rows()
                    .getFirst()
                    .text(0);
            for (long seed = firstSeed; seed < firstSeed + schemas; seed++) {
                int known = differences.size();
                play(seed, writesPerSchema, both);
                System.out.printf("seed %d: %d writes so far%n", seed, writes);
                differences.stream().skip(known).forEach(System.out::println);
                both.run(RandomSchema.DROP);
                // A placement outlives its table.
                router.query("SELECT __neki.set_data_topology(%s, overwrite => true)"
                                .formatted(Quoting.string(topology)))
                        .orThrow();
            }
        }
        // The router would go on watching its schema, and keep its connections.
        SharedPostgres.execute(SharedCluster.BY_ID.router(), "DROP DATABASE " + database.database() + " (FORCE)");
        int refused = refusals.values().stream().mapToInt(Integer::intValue).sum();
        System.out.printf(
                "%d writes: %d refused, %d failed on both, %d of those for another violation%n",
                writes, refused, errors, otherViolations);
        refusals.forEach((message, times) -> System.out.println(times + " " + message));
        assertThat(differences)
                .withFailMessage("%s", String.join("\n\n", differences))
                .isEmpty();
        assertThat(refused).isLessThan(writes / 10);
    }

    private record Servers(WireClient router, WireClient postgres) {
        void run(String sql) {
            postgres.query(sql).orThrow();
            router.query(sql).orThrow();
        }
    }

    /** Most writes are rolled back, so that the tables keep their rows. It stops at the schema's first difference. */
    private void play(long seed, int count, Servers both) {
        Random random = new Random(seed * 7919);
        RandomSchema schema = new RandomSchema(random);
        both.run(String.join("; ", schema.statements()));
        RandomWrites generator = new RandomWrites(random);
        for (int number = 1; number <= count; number++) {
            Request request = generator.next();
            boolean commits = number % Math.ceilDiv(count, COMMITS_PER_SCHEMA) == 0;
            String level = LEVELS.get(random.nextInt(LEVELS.size()));
            String role = random.nextInt(4) == 0 ? RandomSchema.ROLE : "NONE";
            String before =
                    "SELECT setval('numbers', 100); SET __neki.force_plan = '%s'; SET ROLE %s".formatted(level, role);
            both.run(commits ? before : "BEGIN; " + before);
            Optional<String> difference = write(request, commits, both);
            both.run(commits ? "RESET ROLE; RESET __neki.force_plan" : "ROLLBACK");
            if (difference.isPresent()) {
                differences.add("seed %d, write %d: %s%n  after %s%n  at level '%s' as %s%n  on %s"
                        .formatted(seed, number, difference.get(), request.sql(), level, role, schema.describe()));
                return;
            }
            if (commits) {
                generator.committed();
            }
        }
        Comparison.rows(both.router().query("SELECT * FROM __neki.verify()").orThrow(), false).stream()
                .filter(fault -> !(schema.overrulesActions() && fault.contains("rows refer to keys that no row has")))
                .forEach(fault -> differences.add("seed %d: %s%n  on %s".formatted(seed, fault, schema.describe())));
    }

    /** A write that the router refuses is left out on Postgres. */
    private Optional<String> write(Request request, boolean commits, Servers both) {
        writes++;
        Reply reply = both.router().run(request);
        if (isRefusal(reply)) {
            return Optional.empty();
        }
        Optional<String> difference =
                difference(request.sql(), reply, both.postgres().run(request));
        if (difference.isPresent() || (reply.error() != null && !commits)) {
            return difference;
        }
        String rest = (commits ? "" : "SET CONSTRAINTS ALL IMMEDIATE; ") + "RESET ROLE; " + RandomSchema.CONTENTS;
        Reply contents = both.router().query(rest);
        return isRefusal(contents)
                ? Optional.empty()
                : difference(rest, contents, both.postgres().query(rest));
    }

    private boolean isRefusal(Reply reply) {
        boolean refused = reply.error() != null && reply.error().sqlState().equals("0A000");
        if (refused) {
            refusals.merge(reply.error().message().replaceAll("\"\\w+\"", "…"), 1, Integer::sum);
        }
        return refused;
    }

    /** If a statement has several violations, the order of its rows decides which is reported, and after which notices. */
    private Optional<String> difference(String sql, Reply router, Reply postgres) {
        if (router.error() != null && postgres.error() != null) {
            boolean same = router.error().message().equals(postgres.error().message());
            if (same
                    || (VIOLATIONS.contains(router.error().sqlState())
                            && VIOLATIONS.contains(postgres.error().sqlState()))) {
                errors++;
                otherViolations += same ? 0 : 1;
                return Optional.empty();
            }
        }
        Outcome outcome = Comparison.of(sql, withSortedNotices(router), withSortedNotices(postgres));
        return outcome.equals(Outcome.SAME) ? Optional.empty() : Optional.of(outcome.detail());
    }

    /** The notices of different rows come in the order in which those are read. */
    private static Reply withSortedNotices(Reply reply) {
        List<Diagnostic> sorted = reply.notices().stream()
                .sorted(Comparator.comparing(Diagnostic::message))
                .toList();
        return new Reply(reply.columns(), reply.rows(), reply.tags(), sorted, reply.error(), reply.status());
    }
}
