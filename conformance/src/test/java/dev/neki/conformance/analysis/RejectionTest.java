package dev.neki.conformance.analysis;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Case;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.Script;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The planner rejects the mistakes that people make with Postgres's SQLSTATE, and plans the valid statements beside them. */
class RejectionTest {
    private static final String ACCEPTED = "accepted";
    private static final List<Case> CASES =
            Script.read(Path.of("src/test/resources/analysis/rejections.sql")).cases();

    private static WireClient postgres;
    private static Planner planner;

    @BeforeAll
    static void createSchema() {
        String schema = CASES.getFirst().requests().stream().map(Request::sql).collect(joining(";\n"));
        postgres = WireClient.connect(SharedPostgres.freshDatabase(schema));
        planner = Planner.of(Catalog.fromDdl(schema), Topology.ofShards(2));
    }

    @AfterAll
    static void disconnect() {
        postgres.close();
    }

    static Stream<String> statements() {
        return CASES.stream().skip(1).flatMap(each -> each.requests().stream()).map(Request::sql);
    }

    @ParameterizedTest
    @MethodSource("statements")
    void agreesWithPostgres(String sql) {
        postgres.query("BEGIN").orThrow();
        Diagnostic error = postgres.query(sql).error();
        postgres.query("ROLLBACK").orThrow();
        assertThat(outcome(sql)).isEqualTo(error == null ? ACCEPTED : error.sqlState());
    }

    private static String outcome(String sql) {
        try {
            planner.plan(sql);
            return ACCEPTED;
        } catch (BindException error) {
            return error.sqlState();
        } catch (SqlSyntaxException error) {
            return error.sqlState();
        }
    }
}
