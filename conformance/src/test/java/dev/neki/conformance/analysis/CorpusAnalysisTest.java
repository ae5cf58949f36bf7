package dev.neki.conformance.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.analysis.CorpusAnswers.Answer;
import dev.neki.conformance.analysis.Description.Verdict;
import dev.neki.conformance.replay.Corpus;
import dev.neki.parser.Parser;
import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.schema.CatalogBuilder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Follows the DDL of each script of the corpus that {@code neki.corpus} names, and compares the analysis of its queries and writes with
 * Postgres. {@code neki.corpus.answers} names a file that keeps Postgres's answers between runs.
 */
class CorpusAnalysisTest {
    private final Map<String, Integer> counts = new TreeMap<>();

    @Test
    @EnabledIfSystemProperty(named = "neki.corpus", matches = ".+")
    void typesAndTablesAreThoseOfPostgres() throws IOException {
        String cache = System.getProperty("neki.corpus.answers");
        Map<String, List<Answer>> scripts = CorpusAnswers.of(
                Corpus.read(Path.of(System.getProperty("neki.corpus"))), cache == null ? null : Path.of(cache));
        scripts.forEach((script, answers) -> {
            CatalogBuilder builder = new CatalogBuilder().database("regression");
            if (!script.equals(CorpusAnswers.SETUP)) {
                scripts.get(CorpusAnswers.SETUP).stream()
                        .filter(Answer::definesSomething)
                        .forEach(answer ->
                                builder.statement(Parser.parse(answer.sql()).getFirst()));
            }
            play(
                    script,
                    answers.stream()
                            .filter(answer -> answer.rejection() == null)
                            .toList(),
                    builder);
        });
        counts.forEach((what, count) -> System.out.println(what + ": " + count));

        assertThat(counts.keySet()).noneMatch(what -> what.endsWith("WRONG"));
        for (String form : List.of("as written", "with parameters")) {
            int same = counts.get(form + ", types SAME");
            assertThat(same)
                    .isGreaterThanOrEqualTo((int) (0.97 * (same + counts.getOrDefault(form + ", types UNKNOWN", 0))));
        }
    }

    private void play(String script, List<Answer> answers, CatalogBuilder builder) {
        Catalog catalog = null;
        for (Answer answer : answers) {
            String form = answer.parameterized() ? "with parameters" : "as written";
            try {
                if (answer.description() == null) {
                    catalog = null;
                    builder.statement(Parser.parse(answer.sql()).getFirst());
                    count("DDL", Verdict.SAME, script, answer, "");
                    continue;
                }
                catalog = catalog == null ? builder.build() : catalog;
                Description own = Description.of(
                        Analyzer.of(catalog)
                                .withSearchPath(builder.searchPath())
                                .analyze(answer.sql()),
                        catalog);
                String both = own + "\n    " + answer.description();
                count(form + ", types", own.typesAgainst(answer.description()), script, answer, both);
                count(form + ", tables", own.tablesAgainst(answer.description()), script, answer, both);
            } catch (RuntimeException error) {
                // To reject what Postgres accepts is wrong, unless it is a refusal.
                Verdict verdict = error instanceof BindException unbound && unbound.hint() != null
                        ? Verdict.UNKNOWN
                        : Verdict.WRONG;
                String where = error instanceof BindException
                        ? ""
                        : " " + Arrays.stream(error.getStackTrace()).limit(6).toList();
                count(answer.description() == null ? "DDL" : form + ", types", verdict, script, answer, error + where);
            }
        }
    }

    private void count(String what, Verdict verdict, String script, Answer answer, String detail) {
        counts.merge(what + " " + verdict, 1, Integer::sum);
        if (verdict != Verdict.SAME) {
            System.out.println(what + " " + verdict + " in " + script + ": "
                    + answer.sql().replaceAll("\\s+", " ") + "\n    " + detail);
        }
    }
}
