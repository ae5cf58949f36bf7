package dev.neki.server.check;

import static dev.neki.server.check.Html.element;
import static dev.neki.server.check.Wording.count;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.io.Resources;
import dev.neki.server.workflows.advice.Assessment;
import dev.neki.server.workflows.advice.Finding;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** The whole report as one page, which has no script and loads nothing. */
public final class Page {
    private final CheckReport report;
    private final Assessment assessment;
    private final StatementSections statements;

    private Page(CheckReport report) {
        this.report = report;
        this.assessment = report.assessment();
        this.statements = new StatementSections(report);
    }

    /** Returns the page's text. */
    public static String of(CheckReport report) throws IOException {
        return """
                <!DOCTYPE html>
                <html lang="en">
                <meta charset="utf-8">
                <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
                <meta name="viewport" content="width=device-width, initial-scale=1">
                %s
                <style>
                %s</style>
                %s
                </html>
                """.formatted(
                        element("title", "neki check: " + report.database()),
                        Resources.toString(Resources.getResource(Page.class, "page.css"), UTF_8),
                        new Page(report).body());
    }

    /** Returns a section, or nothing if it has no items. */
    static Html section(String title, String tag, List<Html> items) {
        return items.isEmpty()
                ? Html.NONE
                : element("section", element("h2", title + " (" + items.size() + ")"), element(tag, items.stream()));
    }

    private Html body() {
        List<Html> refusals = Stream.concat(
                        report.refusedObjects().stream().map(Page::refusal), statements.refused().stream())
                .toList();
        return element(
                "body",
                element("h1", Wording.title(report)),
                refusals.isEmpty()
                        ? element("p class='verdict good'", "Nothing was found that would be refused.")
                        : element("p class='verdict bad'", count(refusals.size(), "thing") + " would be refused."),
                element("ul class=notes", report.notes().stream().map(note -> element("li", note))),
                section("Refused", "ul class=refused", refusals),
                element("section", element("h2", "Tables by placement"), new Diagram(assessment).draw()),
                statements.shares(),
                statements.costly(),
                Html.all(Wording.COSTS.stream().map(this::costs)),
                statements.others(),
                element(
                        "section",
                        element("h2", "Topology"),
                        element(
                                "details",
                                element("summary", "The document"),
                                element("pre", assessment.topology().toJson()))));
    }

    private static Html refusal(Finding finding) {
        return element(
                "li", Html.text(finding.message()), element("p class=hint", requireNonNullElse(finding.hint(), "")));
    }

    /** Findings with the same hint stand together, under that hint. */
    private Html costs(Finding.Kind kind) {
        List<Finding> findings = assessment.findings(kind);
        if (findings.isEmpty()) {
            return Html.NONE;
        }
        Stream<Html> lists = findings.stream()
                .map(finding -> requireNonNullElse(finding.hint(), ""))
                .distinct()
                .flatMap(hint -> Stream.of(
                        element("p class=hint", hint),
                        element(
                                "ul",
                                findings.stream()
                                        .filter(finding -> hint.equals(finding.hint()))
                                        .map(finding -> element("li", finding.message())))));
        return element("section", element("h2", Wording.of(kind) + " (" + findings.size() + ")"), Html.all(lists));
    }
}
