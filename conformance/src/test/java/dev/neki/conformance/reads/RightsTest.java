package dev.neki.conformance.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Shop;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Outcome.Verdict;
import dev.neki.conformance.runner.Player;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.Script;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Privileges, view ownership and row security hold as on one server. */
class RightsTest {
    @BeforeAll
    static void createRoles() {
        for (Endpoint server : List.of(SharedPostgres.server().endpoint(), SharedCluster.BY_ID.router())) {
            SharedPostgres.execute(
                    server, "CREATE ROLE rights_owner", "CREATE ROLE rights_guest", "CREATE ROLE rights_clerk");
        }
    }

    @AfterAll
    static void dropRoles() {
        for (Endpoint server : List.of(SharedPostgres.server().endpoint(), SharedCluster.BY_ID.router())) {
            SharedPostgres.execute(
                    server,
                    "DROP SCHEMA public CASCADE",
                    "CREATE SCHEMA public",
                    "DROP ROLE rights_owner, rights_guest, rights_clerk");
        }
    }

    @TestFactory
    Stream<DynamicTest> eachRoleSeesWhatItWouldOnPostgres() {
        return play("rights.sql", Verdict.SAME);
    }

    @TestFactory
    Stream<DynamicTest> whatOneShardWouldGetWrongIsRefused() {
        return play("out-of-reach.sql", Verdict.REFUSED);
    }

    @Test
    void aClientGetsNoHiddenRowsFromTheRoutersMeans() {
        try (WireClient client = WireClient.connect(SharedCluster.BY_ID.router())) {
            Script.read(Shop.file("rights.sql"))
                    .setup()
                    .forEach(request -> client.run(request).orThrow());
            client.query("SET ROLE rights_guest").orThrow();
            Reply called = client.query(
                    "SELECT * FROM __neki.read_table('', 'postgres', '', 'SELECT secret FROM public.customers', 'secret text', '{}') AS hidden (secret text)");
            assertThat(called.error()).extracting(Diagnostic::sqlState).isEqualTo("42501");

            client.query("SET log_parameter_max_length_on_error = -1").orThrow();
            Reply failed = client.query("SELECT 1 / (rank() OVER (ORDER BY id) - 1) FROM spending");
            assertThat(failed.error()).extracting(Diagnostic::sqlState).isEqualTo("22012");
            assertThat(failed.error().toString()).doesNotContain("parameters");
        }
    }

    private static Stream<DynamicTest> play(String file, Verdict expected) {
        Script script = Script.read(Shop.file(file));
        Player postgres = new Player(script, SharedPostgres.server().endpoint());
        Player router = new Player(script, SharedCluster.BY_ID.router());
        return script.cases().stream()
                .map(each -> dynamicTest(each.name(), () -> {
                    Outcome outcome = router.check(postgres.record(each));
                    assertThat(outcome.verdict()).as(outcome.detail()).isEqualTo(expected);
                }));
    }
}
