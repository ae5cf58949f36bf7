package dev.neki.conformance.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.analysis.CorpusAnswers.Answer;
import dev.neki.conformance.analysis.CorpusAnswers.Rejection;
import dev.neki.conformance.replay.Corpus;
import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.schema.CatalogBuilder;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.plan.StatementPlanner;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Plans each statement of the corpus with the public planner, on three shards. It must refuse nothing that the router plans, and reject
 * nothing that Postgres accepts. It takes the properties of {@link CorpusAnalysisTest}.
 */
class CorpusPlanTest {
    private static final String DATABASE = "regression";
    private static final Set<Integer> KEY_TYPES = Set.of(Oid.INT2, Oid.INT4, Oid.INT8, Oid.TEXT, Oid.VARCHAR);

    private final Map<String, Integer> counts = new TreeMap<>();

    @Test
    @EnabledIfSystemProperty(named = "neki.corpus", matches = ".+")
    void plansWhatTheRouterRuns() throws IOException {
        String cache = System.getProperty("neki.corpus.answers");
        Corpus corpus = Corpus.read(Path.of(System.getProperty("neki.corpus")));
        Map<String, List<Answer>> scripts = CorpusAnswers.of(corpus, cache == null ? null : Path.of(cache));
        corpus.files().forEach((script, statements) -> {
            CatalogBuilder builder = new CatalogBuilder().database(DATABASE);
            if (!script.equals(CorpusAnswers.SETUP)) {
                scripts.get(CorpusAnswers.SETUP).stream()
                        .filter(Answer::definesSomething)
                        .forEach(answer ->
                                builder.statement(Parser.parse(answer.sql()).getFirst()));
            }
            play(
                    script,
                    statements,
                    scripts.get(script).stream()
                            .filter(answer -> !answer.parameterized())
                            .collect(Collectors.toCollection(ArrayDeque::new)),
                    builder);
        });
        counts.forEach((what, count) -> System.out.println(what + ": " + count));
        assertThat(counts.keySet()).noneMatch(what -> what.endsWith("WRONG"));
    }

    private void play(String script, List<String> statements, Deque<Answer> answers, CatalogBuilder builder) {
        Schema schema = null;
        for (String sql : statements) {
            Statement statement = CorpusAnswers.parse(sql).orElse(null);
            if (statement == null) {
                continue;
            }
            boolean defines = CorpusAnswers.defines(statement);
            boolean asked = defines || statement instanceof Query || statement instanceof Modification;
            Rejection rejection = asked ? answers.pop().rejection() : null;
            boolean valid = asked && rejection == null;
            schema = schema == null ? sharded(builder.build()) : schema;
            String kind = (defines ? "DDL" : asked ? "query or write" : "other statement")
                    + (valid ? " that Postgres accepts" : asked ? " that Postgres rejects" : "");
            String outcome = outcome(schema, builder.searchPath(), statement, sql, valid, rejection);
            counts.merge(kind + ", " + outcome.replaceFirst("(?s):.*", ""), 1, Integer::sum);
            boolean agrees = rejection == null ? outcome.equals("planned") : outcome.startsWith("rejected:");
            if (!agrees) {
                System.out.println(String.join("\t", kind + ", " + outcome, script, String.valueOf(rejection), sql)
                        .replaceAll("[ \n]+", " "));
            }
            if (valid && defines) {
                builder.statement(statement);
                schema = null;
            }
        }
    }

    private static String outcome(
            Schema schema,
            List<String> path,
            Statement statement,
            String sql,
            boolean valid,
            @Nullable Rejection rejection) {
        String role = PlanOptions.DEFAULT.role();
        try {
            Planner.of(schema.catalog(), schema.topology()).plan(sql, PlanOptions.of(path, role, List.of(), false));
            return "planned";
        } catch (RefusalException | BindException error) {
            if (error instanceof BindException unbound && unbound.hint() == null) {
                return rejected(unbound.sqlState(), valid, rejection) + error.getMessage();
            }
            try {
                new StatementPlanner(new PlanningContext(
                                schema, role, path, List.of(), true, PlanningContext.SessionFacts.NEW))
                        // The router plans a cursor's query when it runs the DECLARE.
                        .plan(statement instanceof CursorStatement.Declare cursor ? cursor.query() : statement, sql);
                return "refused WRONG: " + error.getMessage();
            } catch (RuntimeException alike) {
                return "refused as by the router: " + error.getMessage();
            }
        } catch (SqlSyntaxException invalid) {
            return rejected(invalid.sqlState(), valid, rejection) + invalid.getMessage();
        } catch (RuntimeException failure) {
            return "failed WRONG: " + failure + " " + failure.getStackTrace()[0];
        }
    }

    private static String rejected(String sqlState, boolean valid, @Nullable Rejection rejection) {
        if (valid) {
            return "rejected WRONG: ";
        }
        return rejection == null || rejection.sqlState().equals(sqlState)
                ? "rejected: "
                : "rejected with another SQLSTATE: " + sqlState + " ";
    }

    /** Shards each table by its first column that can be a key, much as the replay does. */
    private static Schema sharded(Catalog catalog) {
        Topology topology = Topology.ofShards(3);
        for (Relation table : catalog.userObjects().relations()) {
            List<String> key = table.columns().stream()
                    .filter(column ->
                            KEY_TYPES.contains(column.type()) && column.generated() == Attribute.Generated.NONE)
                    .map(Attribute::name)
                    .limit(1)
                    .toList();
            if ((table.kind() == Relation.Kind.TABLE || table.kind() == Relation.Kind.PARTITIONED_TABLE)
                    && table.parents().isEmpty()
                    && !table.schema().equals(PgSchema.TEMPORARY)
                    && !key.isEmpty()) {
                topology = topology.withSharded(new TableName(DATABASE, table.schema(), table.name()), key);
            }
        }
        return new Schema(DATABASE, 0, 0, catalog, topology, 0, false);
    }
}
