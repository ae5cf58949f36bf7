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
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The planner rejects the mistakes that people make with Postgres's SQLSTATE, and plans the valid statements beside them. */
class RejectionTest {
    private static final String ACCEPTED = "accepted";

    @ParameterizedTest
    @ValueSource(strings = {"rejections.sql", "definitions.sql"})
    void agreesWithPostgres(String file) {
        List<Case> cases =
                Script.read(Path.of("src/test/resources/analysis", file)).cases();
        String schema = cases.getFirst().requests().stream().map(Request::sql).collect(joining(";\n"));
        Planner planner = Planner.of(Catalog.fromDdl(schema), Topology.ofShards(2));
        List<String> disagreements = new ArrayList<>();
        try (WireClient postgres = WireClient.connect(SharedPostgres.freshDatabase(schema))) {
            cases.stream()
                    .skip(1)
                    .flatMap(each -> each.requests().stream())
                    .map(Request::sql)
                    .forEach(sql -> {
                        postgres.query("BEGIN").orThrow();
                        Diagnostic error = postgres.query(sql).error();
                        postgres.query("ROLLBACK").orThrow();
                        String outcome = outcome(planner, sql);
                        if (!outcome.startsWith(error == null ? ACCEPTED : error.sqlState())) {
                            disagreements.add(sql + "\n  Postgres: " + error + "\n  planner: " + outcome + "\n");
                        }
                    });
        }
        assertThat(disagreements).isEmpty();
    }

    private static String outcome(Planner planner, String sql) {
        try {
            planner.plan(sql);
            return ACCEPTED;
        } catch (BindException error) {
            return error.sqlState() + " " + error.getMessage();
        } catch (SqlSyntaxException error) {
            return error.sqlState() + " " + error.getMessage();
        }
    }
}
