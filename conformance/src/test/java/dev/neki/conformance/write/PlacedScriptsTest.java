package dev.neki.conformance.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Shop;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Player;
import dev.neki.conformance.runner.Script;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Plays scripts that place their own tables, in a database of their own. Each case goes as on Postgres, where placing a
 * table does nothing; in the group {@code refused} it does so up to its last statement, which is refused.
 */
class PlacedScriptsTest {
    static final String NO_PLACEMENT = """
   CREATE SCHEMA __neki;
   CREATE FUNCTION __neki.shard_table(regclass, VARIADIC text[] DEFAULT '{}') RETURNS void LANGUAGE sql AS '';
   CREATE FUNCTION __neki.reference_table(regclass) RETURNS void LANGUAGE sql AS ''""";

    @TestFactory
    Stream<DynamicTest> schemaChanges() {
        return play("ddl.sql");
    }

    @TestFactory
    Stream<DynamicTest> newShardKeysAndOwners() {
        return play("changes.sql");
    }

    @TestFactory
    Stream<DynamicTest> triggersAndFunctions() {
        return play("code.sql");
    }

    @TestFactory
    Stream<DynamicTest> triggersAndPoliciesInTheRouter() {
        return play("triggers.sql");
    }

    @TestFactory
    Stream<DynamicTest> viewsRightsAndSequences() {
        return play("writes.sql");
    }

    @TestFactory
    Stream<DynamicTest> updatableViews() {
        return play("views.sql");
    }

    @TestFactory
    Stream<DynamicTest> rules() {
        return play("rules.sql");
    }

    @TestFactory
    Stream<DynamicTest> upsertsAndMergesInTheRouter() {
        return play("upserts.sql");
    }

    @TestFactory
    Stream<DynamicTest> theTimeAndCurrvalInCode() {
        return play("time.sql");
    }

    @TestFactory
    Stream<DynamicTest> writesAtCursors() {
        return play("cursors.sql");
    }

    @TestFactory
    Stream<DynamicTest> keysThatShardsDecide() {
        return play("strays.sql");
    }

    @TestFactory
    Stream<DynamicTest> batchedSubqueriesAndTenants() {
        return play("batches.sql");
    }

    @TestFactory
    Stream<DynamicTest> placesOfRows() {
        return play("ctid.sql");
    }

    @TestFactory
    Stream<DynamicTest> codeThatOneShardMayRun() {
        return play("pushdown.sql");
    }

    @TestFactory
    Stream<DynamicTest> statementsThatRunInSteps() {
        return play("steps.sql");
    }

    @TestFactory
    Stream<DynamicTest> valuesThatEachShardHasForItself() {
        return play("own-values.sql");
    }

    @TestFactory
    Stream<DynamicTest> partsOfWithThatTakeTurns() {
        return play("parts.sql");
    }

    @TestFactory
    Stream<DynamicTest> uncommonForms() {
        return play("uncommon.sql");
    }

    private static Stream<DynamicTest> play(String file) {
        Script script = Script.read(
                Shop.file("setup.sql").getParent().resolveSibling("placed").resolve(file));
        Player postgres = new Player(script, SharedPostgres.freshDatabase(NO_PLACEMENT));
        Player router = new Player(script, SharedCluster.BY_ID.freshDatabase());
        return script.cases().stream()
                .map(each -> DynamicTest.dynamicTest(each.name(), () -> {
                    Outcome outcome = router.check(postgres.record(each));
                    if (each.group().equals("refused")) {
                        assertThat(outcome.verdict()).as(outcome.detail()).isEqualTo(Outcome.Verdict.REFUSED);
                        assertThat(outcome.detail())
                                .endsWith("Postgres: no error <- "
                                        + each.requests().getLast().sql());
                    } else {
                        assertThat(outcome).isEqualTo(Outcome.SAME);
                    }
                }));
    }
}
