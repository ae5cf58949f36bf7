package dev.neki.conformance.integrity;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Case;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.Script;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/**
 * Plays the scripts of keys on a router and on Postgres. Beyond the usual, a violation must name the same row, and
 * each case must leave nothing for {@code __neki.verify()} to find or for the router to do.
 */
class KeyScriptsTest {
    private static final List<String> FILES = List.of("unique.sql", "conflicts.sql", "foreign.sql");
    private static final String REFUSED = "/* refused */";

    private static final String STAND_INS = """
            CREATE SCHEMA __neki;
            CREATE FUNCTION __neki.shard_table("table" regclass, VARIADIC columns text[] DEFAULT '{}') RETURNS void LANGUAGE sql AS '';
            CREATE FUNCTION __neki.reference_table("table" regclass) RETURNS void LANGUAGE sql AS ''""";

    @TestFactory
    Stream<DynamicTest> uniqueKeys() {
        return play(SharedCluster.BY_ID, "unique.sql");
    }

    @TestFactory
    Stream<DynamicTest> conflicts() {
        return play(SharedCluster.BY_ID, "conflicts.sql");
    }

    @TestFactory
    Stream<DynamicTest> foreignKeys() {
        return play(SharedCluster.BY_ID, "foreign.sql");
    }

    @TestFactory
    Stream<DynamicTest> allOverTcp() {
        return FILES.stream().flatMap(file -> play(SharedCluster.BY_ID_TCP, file));
    }

    /** The oldest shards, compared with a database of one of them. */
    @Tag("clients")
    @Test
    void allOnPostgres15() {
        Path directory = Directories.temporary();
        LocalClusterOptions options = LocalClusterOptions.disposable(
                        directory, Topology.ofShards(4), LocalClusterOptions.Transport.LOCAL, SharedPostgres.PASSWORD)
                .withPostgresBin(Path.of("/usr/lib/postgresql/15/bin"));
        try (LocalCluster cluster = LocalCluster.start(options)) {
            KeyDatabase database = KeyDatabase.placing(cluster, cluster.router());
            SharedPostgres.execute(database.shard(4), "CREATE DATABASE plain");
            Endpoint postgres = database.shard(4).withDatabase("plain");
            SharedPostgres.execute(postgres, STAND_INS);
            // Roles belong to a whole server, so the cases that make them cannot run twice on one.
            FILES.stream()
                    .flatMap(KeyScriptsTest::cases)
                    .filter(each -> !each.group().matches(".*(Postgres 18|roles|rights)"))
                    .forEach(each -> {
                        SharedPostgres.execute(database.router(), KeyDatabase.EMPTY);
                        play(each, database, postgres);
                    });
        } finally {
            Directories.delete(directory);
        }
    }

    private static Stream<DynamicTest> play(SharedCluster cluster, String file) {
        Endpoint postgres = SharedPostgres.freshDatabase(STAND_INS);
        return cases(file)
                .map(each ->
                        DynamicTest.dynamicTest(each.group(), () -> play(each, KeyDatabase.on(cluster), postgres)));
    }

    private static Stream<Case> cases(String file) {
        Script script = Script.read(Path.of(URI.create(
                KeyScriptsTest.class.getResource("/scripts/keys/" + file).toString())));
        return script.cases().stream().filter(each -> each.group().matches(System.getProperty("only", ".*")));
    }

    private static void play(Case each, KeyDatabase database, Endpoint plain) {
        SharedPostgres.execute(plain, KeyDatabase.EMPTY);
        try (WireClient router = WireClient.connect(database.router());
                WireClient postgres = WireClient.connect(plain)) {
            for (Request request : each.requests()) {
                Reply reply = router.run(request);
                if (request.sql().contains(REFUSED)) {
                    assertThat(reply.error())
                            .as(request.sql())
                            .extracting(Diagnostic::sqlState)
                            .isEqualTo("0A000");
                    continue;
                }
                Reply expected = postgres.run(request);
                assertThat(Comparison.exactly(request.sql(), reply, expected))
                        .as("%s: %s", request.sql(), reply.error())
                        .isEqualTo(Outcome.SAME);
                // A mistake in the script would fail alike on both.
                assertThat(expected.error() == null ? "" : expected.error().sqlState())
                        .as("%s: %s", request.sql(), expected.error())
                        .doesNotMatch("42(?!501|P10)...");
            }
        }
        assertThat(database.problems()).isEmpty();
        for (int shard = 1; shard <= 4; shard++) {
            try (WireClient direct = WireClient.connect(database.shard(shard))) {
                assertThat(KeyDatabase.rows(direct.query("TABLE __neki.key_changes")))
                        .isEmpty();
            }
        }
    }
}
