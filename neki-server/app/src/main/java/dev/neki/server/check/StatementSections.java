package dev.neki.server.check;

import static dev.neki.server.check.Html.element;
import static dev.neki.server.check.Wording.count;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.neki.planner.plan.Explanation;
import dev.neki.server.workflows.advice.Assessment;
import dev.neki.server.workflows.advice.StatementVerdict;
import dev.neki.server.workflows.advice.StatementVerdict.Scope;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The parts of the page that are about statements. */
record StatementSections(CheckReport report) {
    /** So many of the costliest statements have their plans, and the first few show them unasked. */
    private static final int PLANS = 100;

    private static final int OPEN_PLANS = 3;

    Html shares() {
        Assessment assessment = report.assessment();
        if (assessment.statements().isEmpty()) {
            return Html.NONE;
        }
        List<Scope> scopes = Wording.SCOPES.stream()
                .filter(scope -> !assessment.statements(scope).isEmpty())
                .toList();
        Stream<Html> bar = scopes.stream()
                .map(scope -> element("div class=%s style='flex: %s'"
                        .formatted(style(scope), Wording.decimal(Wording.percentOfCalls(assessment, scope)))));
        Stream<Html> legend = scopes.stream()
                .map(scope -> element(
                        "li",
                        badge(scope),
                        Html.text(" %s%% of the calls, %s"
                                .formatted(
                                        Wording.decimal(Wording.percentOfCalls(assessment, scope)),
                                        count(assessment.statements(scope).size(), "statement")))));
        return element(
                "section",
                element("h2", "Statements"),
                element("div class=shares", bar),
                element("ul class=legend", legend));
    }

    List<Html> refused() {
        return problems(Scope.REFUSED);
    }

    Html costly() {
        List<StatementVerdict> costly = report.costlyStatements();
        return Page.section(
                "Statements that take more than one request, the costliest first",
                "ol class=statements",
                IntStream.range(0, costly.size())
                        .mapToObj(rank -> element("li", statement(costly.get(rank)), plan(costly.get(rank), rank)))
                        .toList());
    }

    Html others() {
        List<Html> cheap = report.assessment().statements().stream()
                .filter(verdict -> verdict.isPlanned() && verdict.extraCost() == 0)
                .map(verdict -> element("li", statement(verdict)))
                .toList();
        return Html.all(Stream.of(
                Page.section(
                        "Statements that were not understood", "ul class=statements", problems(Scope.NOT_UNDERSTOOD)),
                cheap.isEmpty()
                        ? Html.NONE
                        : element(
                                "section",
                                element("h2", "Statements that take one request (" + cheap.size() + ")"),
                                element(
                                        "details",
                                        element("summary", "The statements"),
                                        element("ul class=statements", cheap.stream())))));
    }

    private List<Html> problems(Scope scope) {
        return report.assessment().statements(scope).stream()
                .map(verdict -> element(
                        "li",
                        Html.text(verdict.problem() + " ("
                                + count(verdict.statement().calls(), "call") + ")"),
                        element("pre", verdict.statement().sql()),
                        element("p class=hint", requireNonNullElse(verdict.hint(), ""))))
                .toList();
    }

    private static Html statement(StatementVerdict verdict) {
        double millis = verdict.statement().millis();
        String calls = count(verdict.statement().calls(), "call")
                + (millis > 0 ? ", " + Wording.number(millis) + " ms so far" : "");
        return Html.all(Stream.of(
                badge(verdict.scope()),
                Html.text(" " + calls + ". Each takes " + Wording.cost(verdict) + "."),
                element("pre", verdict.statement().sql())));
    }

    private static Html plan(StatementVerdict verdict, int rank) {
        return rank >= PLANS
                ? Html.NONE
                : element(
                        rank < OPEN_PLANS ? "details open" : "details",
                        element("summary", "Plan"),
                        element("ul class=tree", step(requireNonNull(verdict.plan()))));
    }

    private static Html step(Explanation step) {
        Stream<Html> properties = step.properties().entrySet().stream()
                .map(property -> element(
                        "div",
                        element("small", property.getKey() + " "),
                        element("code", property.getValue().toString())));
        return element(
                "li",
                element("div class=step", element("strong", step.name()), Html.all(properties)),
                step.children().isEmpty()
                        ? Html.NONE
                        : element("ul", step.children().stream().map(StatementSections::step)));
    }

    private static Html badge(Scope scope) {
        return element("span class='badge " + style(scope) + "'", Wording.of(scope));
    }

    private static String style(Scope scope) {
        return "scope-" + scope.name().toLowerCase(Locale.ROOT);
    }
}
