package dev.neki.server.engine.plan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Compares the plans of statements that are no queries and no writes with the files in {@code src/test/resources/plans};
 * {@code -Dneki.regenerate=true} rewrites those.
 *
 * <p>A case is comment lines, one line of SQL, and the plan or the refusal, up to an empty line. The comments {@code -- in
 * a transaction}, {@code -- repeatable read}, {@code -- one shard} and {@code -- on shard2} change the session.
 */
class StatementPlansTest {
    private static final Schema SHARDED = Library.schema(3, 1);
    private static final Schema ONE_SHARD = Library.schema(1, 1);

    static List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/plans"))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("files")
    void plansAreAsRecorded(Path file) throws IOException {
        String recorded = Files.readString(file);
        String planned = Arrays.stream(recorded.strip().split("\n\n"))
                .map(StatementPlansTest::replanned)
                .collect(joining("\n\n", "", "\n"));
        if (Boolean.getBoolean("neki.regenerate")) {
            Files.writeString(file, planned);
        }
        assertThat(planned).isEqualTo(Files.readString(file));
    }

    private static String replanned(String recorded) {
        List<String> comments =
                recorded.lines().takeWhile(line -> line.startsWith("--")).toList();
        String sql = recorded.lines().skip(comments.size()).findFirst().orElseThrow();
        PlanningContext.SessionFacts session = new PlanningContext.SessionFacts(
                comments.contains("-- on shard2") ? new ShardId("shard2") : null,
                "",
                Set.of(),
                Set.of("kept"),
                comments.contains("-- repeatable read"),
                false,
                false);
        PlanningContext context = new PlanningContext(
                comments.contains("-- one shard") ? ONE_SHARD : SHARDED,
                "postgres",
                List.of("public"),
                List.of(),
                !comments.contains("-- in a transaction"),
                session);
        return Stream.of(comments, List.of(sql), plan(sql, context))
                .flatMap(List::stream)
                .collect(joining("\n"));
    }

    private static List<String> plan(String sql, PlanningContext context) {
        try {
            return new StatementPlanner(context)
                    .plan(Parser.parse(sql).getFirst(), sql)
                    .forArguments(Bindings.NONE)
                    .explanation()
                    .lines();
        } catch (PostgresException refusal) {
            return List.of(refusal.sqlState() + ": " + refusal.getMessage());
        }
    }
}
