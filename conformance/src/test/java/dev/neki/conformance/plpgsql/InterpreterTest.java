package dev.neki.conformance.plpgsql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.Script;
import dev.neki.pgwire.Diagnostic;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Code that the router interprets gives Postgres's rows, notices, errors and context lines. */
class InterpreterTest {
    private static final Path SCRIPTS = Path.of("src/test/resources/scripts/plpgsql");
    private static final int PROGRAMS = Integer.getInteger("neki.programs", 200);
    private static final long SEED = Long.getLong("neki.seed", 1);

    private static Twins twins;

    @BeforeAll
    static void createTables() {
        twins = new Twins();
        Script.read(SCRIPTS.resolve("setup.sql")).cases().forEach(each -> twins.compare(each.requests(), true));
    }

    @AfterAll
    static void disconnect() {
        twins.close();
    }

    @TestFactory
    Stream<DynamicTest> theLanguage() {
        return play("language.sql", true);
    }

    @TestFactory
    Stream<DynamicTest> codeThatNoShardCanRun() {
        return play("sharded.sql", false);
    }

    /** The authoritative shard has all rows then, but the others must hear of the DDL too. */
    @Test
    void computedDdlReachesEveryShardWhileNothingIsSharded() {
        try (Twins unsharded = new Twins()) {
            unsharded.compare(
                    Stream.of(
                                    "CREATE TABLE crates (id int PRIMARY KEY)",
                                    "CREATE FUNCTION run(command text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE command; END'",
                                    "SELECT run('ALTER TABLE crates ADD CHECK (id < 10)')",
                                    "SELECT FROM __neki.shard_table('crates')",
                                    "INSERT INTO crates VALUES (11)",
                                    "INSERT INTO crates VALUES (12)",
                                    "INSERT INTO crates VALUES (13)")
                            .<Request>map(sql -> new Request.Simple(sql, ""))
                            .toList(),
                    false);
        }
    }

    @TestFactory
    Stream<DynamicTest> snapshots() {
        return play("snapshots.sql", false);
    }

    @TestFactory
    Stream<DynamicTest> definersAndSetClauses() {
        return play("definers.sql", false);
    }

    @TestFactory
    Stream<DynamicTest> functionsInQueries() {
        return play("in-queries.sql", false);
    }

    @TestFactory
    Stream<DynamicTest> eventTriggers() {
        return play("event-triggers.sql", false);
    }

    /** No handler may hide a refusal or a limit. */
    @TestFactory
    Stream<DynamicTest> refusals() {
        return Script.read(SCRIPTS.resolve("refused.sql")).cases().stream()
                .map(each -> dynamicTest(each.name(), () -> {
                    twins.forceInterpreter(false);
                    List<Request> requests = each.requests();
                    requests.subList(0, requests.size() - 1)
                            .forEach(request -> twins.router.run(request).orThrow());
                    Diagnostic error = twins.router.run(requests.getLast()).error();
                    twins.router.query("ROLLBACK; RESET ALL");
                    assertThat(error).isNotNull();
                    assertThat(error.sqlState()).as(error.message()).isEqualTo(each.group());
                }));
    }

    /** Context lines are left out: Postgres's depend on whether an expression fails while it is planned. */
    @TestFactory
    Stream<DynamicTest> generatedPrograms() {
        return IntStream.range(0, PROGRAMS)
                .mapToObj(number -> dynamicTest("seed " + (SEED + number), () -> {
                    twins.forceInterpreter(true);
                    twins.compare(
                            Stream.of(
                                            "BEGIN",
                                            new RandomProgram(SEED + number).block(),
                                            "SELECT * FROM accounts ORDER BY id",
                                            "ROLLBACK")
                                    .<Request>map(sql -> new Request.Simple(sql, ""))
                                    .toList(),
                            false);
                }));
    }

    private static Stream<DynamicTest> play(String file, boolean forced) {
        return Script.read(SCRIPTS.resolve(file)).cases().stream()
                .map(each -> dynamicTest(each.name(), () -> {
                    twins.forceInterpreter(forced);
                    twins.compare(each.requests(), true);
                }));
    }
}
