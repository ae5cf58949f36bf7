package dev.neki.server.check;

import dev.neki.server.workflows.advice.Assessment;
import dev.neki.server.workflows.advice.Finding;
import dev.neki.server.workflows.advice.StatementVerdict;
import dev.neki.server.workflows.advice.StatementVerdict.Scope;
import java.text.NumberFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The words and figures that the summary and the page have in common. */
final class Wording {
    /** The scopes that a report tells of. */
    static final List<Scope> SCOPES =
            List.of(Scope.ONE_SHARD, Scope.SOME_SHARDS, Scope.ALL_SHARDS, Scope.REFUSED, Scope.NOT_UNDERSTOOD);

    /** The findings that are costs, and no refusals. */
    static final List<Finding.Kind> COSTS = List.of(
            Finding.Kind.SKEW,
            Finding.Kind.GLOBAL_INDEX,
            Finding.Kind.FOREIGN_KEY,
            Finding.Kind.ROUTER_TRIGGER,
            Finding.Kind.ROUTER_FUNCTION);

    /** The characters that steer a terminal or reorder the text around them, other than line breaks and tabs. */
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069&&[^\\n\\t]]");

    private Wording() {}

    /** Returns a name or SQL with such characters spelled out. */
    static String visible(String text) {
        return CONTROL.matcher(text.replace("\r\n", "\n"))
                .replaceAll(found -> Matcher.quoteReplacement(
                        "\\u%04x".formatted((int) found.group().charAt(0))));
    }

    static String title(CheckReport report) {
        return "%s for database %s on %s"
                .formatted(
                        report.isProposal() ? "A proposed topology" : "The topology",
                        report.database(),
                        count(report.assessment().topology().shards().size(), "shard"));
    }

    static String of(Assessment.Group group) {
        return switch (group.way()) {
            case SHARDED -> "Sharded by " + group.origin();
            case RANDOM -> "Sharded at random";
            case REFERENCE -> "Copied to every shard";
            case UNSHARDED -> "Unsharded, on " + group.shards().getFirst();
        };
    }

    static String of(Scope scope) {
        return switch (scope) {
            case ONE_SHARD -> "one shard";
            case SOME_SHARDS -> "some shards";
            case ALL_SHARDS -> "all shards";
            case REFUSED -> "refused";
            case NOT_UNDERSTOOD -> "not understood";
            case IRRELEVANT -> "no table";
        };
    }

    static String of(Finding.Kind kind) {
        return switch (kind) {
            case UNPLACEABLE, REFUSED -> "Refused";
            case SKEW -> "Uneven tables";
            case GLOBAL_INDEX -> "Keys that need a global index";
            case FOREIGN_KEY -> "Foreign keys that the router checks";
            case ROUTER_TRIGGER -> "Triggers that run in the router";
            case ROUTER_FUNCTION -> "Functions that run in the router";
        };
    }

    /** Returns what one call of a statement takes. */
    static String cost(StatementVerdict verdict) {
        List<String> parts = new ArrayList<>(List.of(count(verdict.requests(), "request")));
        if (verdict.rowsInRouter() >= 1) {
            parts.add("about " + count(verdict.rowsInRouter(), "row") + " to the router");
        }
        verdict.routerWork().stream()
                .sorted()
                .map(work -> switch (work) {
                    case KEYS -> "keys across shards";
                    case TRIGGERS -> "triggers in the router";
                    case FUNCTIONS -> "code in the router";
                })
                .forEach(parts::add);
        return String.join(", ", parts);
    }

    /** Returns a scope's share of all calls, from 0 to 100. */
    static double percentOfCalls(Assessment assessment, Scope scope) {
        return 100.0 * calls(assessment.statements(scope)) / Math.max(1, calls(assessment.statements()));
    }

    static String skew(Assessment.Table table) {
        return table.skew().isPresent() ? decimal(table.skew().getAsDouble()) : "";
    }

    static String decimal(double value) {
        return String.format(Locale.ROOT, "%.1f", value);
    }

    static String number(double value) {
        return NumberFormat.getIntegerInstance(Locale.US).format(value);
    }

    static String count(Number count, String noun) {
        return number(count.doubleValue()) + " " + noun + (Math.round(count.doubleValue()) == 1 ? "" : "s");
    }

    private static long calls(List<StatementVerdict> verdicts) {
        return verdicts.stream()
                .mapToLong(verdict -> verdict.statement().calls())
                .sum();
    }
}
