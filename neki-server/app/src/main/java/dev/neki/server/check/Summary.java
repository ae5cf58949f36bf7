package dev.neki.server.check;

import static dev.neki.server.check.Wording.count;

import dev.neki.server.workflows.advice.Assessment;
import dev.neki.server.workflows.advice.Finding;
import dev.neki.server.workflows.advice.StatementVerdict;
import dev.neki.server.workflows.advice.StatementVerdict.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The report for a terminal. It has every refusal, and the first few of all else. */
public final class Summary {
    private static final int TABLES_SHOWN = 8;
    private static final int OTHERS_SHOWN = 3;
    private static final int SQL_WIDTH = 110;

    private final CheckReport report;
    private final Assessment assessment;
    private final List<String> lines = new ArrayList<>();

    private Summary(CheckReport report) {
        this.report = report;
        this.assessment = report.assessment();
    }

    /** Returns the lines. */
    public static List<String> of(CheckReport report) {
        Summary summary = new Summary(report);
        summary.lines.add(Wording.title(report));
        summary.assessment.groups().forEach(summary::group);
        summary.statements();
        Wording.COSTS.forEach(summary::costs);
        summary.refusals();
        summary.section("Notes", report.notes(), Integer.MAX_VALUE);
        return summary.lines.stream()
                .map(line -> Wording.visible(line).replace("\n", "\\n"))
                .toList();
    }

    private void group(Assessment.Group group) {
        section(Wording.of(group), group.tables().stream().map(Summary::table).toList(), TABLES_SHOWN);
    }

    private static String table(Assessment.Table table) {
        return table.relation()
                + (table.key().isEmpty() ? "" : " (" + String.join(", ", table.key()) + ")")
                + ": " + count(table.rows(), "row")
                + (table.skew().isEmpty() ? "" : ", skew " + Wording.skew(table));
    }

    private void statements() {
        List<String> shares = Wording.SCOPES.stream()
                .filter(scope -> !assessment.statements(scope).isEmpty())
                .map(scope -> "%s: %s, %s%% of the calls"
                        .formatted(
                                Wording.of(scope),
                                count(assessment.statements(scope).size(), "statement"),
                                Wording.decimal(Wording.percentOfCalls(assessment, scope))))
                .toList();
        section("Statements", shares, Integer.MAX_VALUE);
        List<String> costly = report.costlyStatements().stream()
                .map(verdict -> "%s, each %s: %s"
                        .formatted(count(verdict.statement().calls(), "call"), Wording.cost(verdict), sql(verdict)))
                .toList();
        section("The costliest statements", costly, OTHERS_SHOWN);
        section(
                "Statements that were not understood",
                problems(Scope.NOT_UNDERSTOOD).toList(),
                OTHERS_SHOWN);
    }

    private void costs(Finding.Kind kind) {
        section(
                Wording.of(kind),
                assessment.findings(kind).stream().map(Finding::message).toList(),
                OTHERS_SHOWN);
    }

    private void refusals() {
        List<String> refused = Stream.concat(
                        report.refusedObjects().stream().map(finding -> finding.message() + ". " + finding.hint()),
                        problems(Scope.REFUSED))
                .toList();
        if (refused.isEmpty()) {
            lines.addAll(List.of("", "Nothing was found that would be refused."));
        }
        section("Refused", refused, Integer.MAX_VALUE);
    }

    private Stream<String> problems(Scope scope) {
        return assessment.statements(scope).stream().map(verdict -> verdict.problem() + ": " + sql(verdict));
    }

    private void section(String title, List<String> items, int shown) {
        if (!items.isEmpty()) {
            lines.addAll(List.of("", title));
            items.stream().limit(shown).forEach(item -> lines.add("  " + item));
            if (items.size() > shown) {
                lines.add("  and " + (items.size() - shown) + " more");
            }
        }
    }

    private static String sql(StatementVerdict verdict) {
        String line = verdict.statement().sql().strip().replaceAll("\\s+", " ");
        return line.codePointCount(0, line.length()) <= SQL_WIDTH
                ? line
                : line.substring(0, line.offsetByCodePoints(0, SQL_WIDTH)) + "...";
    }
}
