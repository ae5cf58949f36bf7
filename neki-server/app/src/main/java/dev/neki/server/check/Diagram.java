package dev.neki.server.check;

import static dev.neki.server.check.Html.element;
import static dev.neki.server.check.Wording.count;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.workflows.advice.Assessment;
import dev.neki.server.workflows.advice.Finding;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Draws a box for each group of tables: the shards that have its rows, and a card for each table. */
final class Diagram {
    private final Assessment assessment;
    private final ListMultimap<Relation, Finding> findings;
    private final double largest;

    Diagram(Assessment assessment) {
        this.assessment = assessment;
        this.findings = Multimaps.index(
                assessment.findings().stream()
                        .filter(finding -> !finding.tables().isEmpty())
                        .toList(),
                finding -> finding.tables().getFirst());
        this.largest = assessment.groups().stream()
                .flatMap(group -> group.tables().stream())
                .mapToDouble(Assessment.Table::rows)
                .reduce(1, Math::max);
    }

    Html draw() {
        return Html.all(Stream.concat(
                Stream.of(element(
                        "p class=hint",
                        "Tables in one box join on their keys within each shard. Skew is the fullest shard's rows over the mean, so 1 is even."
                                + " An arrow is a foreign key that the router checks.")),
                assessment.groups().stream().map(this::box)));
    }

    private Html box(Assessment.Group group) {
        Stream<Html> shards = assessment.topology().shards().stream().map(shard -> shard(shard, group));
        return element(
                "div class='group " + group.way().name().toLowerCase(Locale.ROOT) + "'",
                element("header", element("h3", Wording.of(group)), element("div class=shards", shards)),
                element("div class=cards", group.tables().stream().map(this::card)));
    }

    private static Html shard(ShardId shard, Assessment.Group group) {
        return element(group.shards().contains(shard) ? "span class=used" : "span", shard.name());
    }

    private Html card(Assessment.Table table) {
        List<Finding> own = findings.get(table.relation());
        long indexes = own.stream()
                .filter(finding -> finding.kind() == Finding.Kind.GLOBAL_INDEX)
                .count();
        Stream<Html> marks = own.stream()
                .flatMap(finding -> switch (finding.kind()) {
                    case UNPLACEABLE -> Stream.of("cannot be placed so");
                    case SKEW -> Stream.of("uneven");
                    case ROUTER_TRIGGER -> Stream.of("trigger in router");
                    case FOREIGN_KEY ->
                        Stream.of("→ " + finding.tables().getLast().name());
                    case GLOBAL_INDEX -> Stream.of(indexes == 1 ? "global index" : indexes + " global indexes");
                    case REFUSED, ROUTER_FUNCTION -> Stream.<String>empty();
                })
                .distinct()
                .map(mark -> element("span", mark));
        return element(
                "div class=card",
                element("strong", table.relation().toString()),
                table.key().isEmpty() ? Html.NONE : element("code", String.join(", ", table.key())),
                element(
                        "div class=size",
                        element("div style='width: " + Math.round(100 * table.rows() / largest) + "%'")),
                element(
                        "small",
                        count(table.rows(), "row") + (table.skew().isEmpty() ? "" : ", skew " + Wording.skew(table))),
                element("div class=marks", marks));
    }
}
