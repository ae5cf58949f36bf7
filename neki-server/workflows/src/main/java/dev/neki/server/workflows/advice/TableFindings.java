package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.ColocatedKeys;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.constraint.KeyRules;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds what a topology does to tables' keys, and how evenly it spreads their rows. */
record TableFindings(Survey survey, Schema schema) {
    /** Returns what would make the router refuse the topology, or a table's rows. */
    Stream<Finding> unplaceable() {
        Stream<Finding> badKeys = Survey.placeableTables(catalog()).stream()
                .flatMap(table -> Stream.ofNullable(placements().of(table).problem())
                        .map(problem -> new Finding(
                                Finding.Kind.UNPLACEABLE,
                                List.of(table),
                                problem,
                                "Name other columns as the shard key.")));
        Stream<Finding> constraints = KeyRules.violations(schema)
                .map(violation -> new Finding(
                        Finding.Kind.UNPLACEABLE,
                        violation.tables().stream().map(catalog()::root).toList(),
                        violation.refusal().diagnostic().message(),
                        violation.refusal().diagnostic().hint()));
        return Stream.concat(badKeys, constraints);
    }

    /** Returns the costs of a table's placement, with those of its partitions and of the foreign keys that they have. */
    Stream<Finding> of(Relation table) {
        List<Relation> parts = catalog().withDescendants(table);
        GlobalKeys keys = new GlobalKeys(placements());
        return Stream.of(
                        skew(table),
                        parts.stream()
                                .flatMap(part -> keys.indexesOf(part).stream())
                                .map(index -> globalIndex(table, index)),
                        parts.stream()
                                .flatMap(part -> part.foreignKeys().stream())
                                .flatMap(this::of))
                .flatMap(findings -> findings);
    }

    /** A key of a partitioned table has a copy for each partition, which is not told of again. */
    Stream<Finding> of(ForeignKey key) {
        if (key.parent() != 0
                || new GlobalKeys(placements()).isLocal(key)
                || new ColocatedKeys(placements()).widened(key).isPresent()) {
            return Stream.empty();
        }
        Relation from = catalog().relation(key.relation());
        Relation to = catalog().relation(key.referenced());
        TablePlacement placed = placements().of(from);
        String hint = placed.colocatedWith(placements().of(to))
                ? "If both rows always have the same shard key, declare that in colocated_foreign_keys. Their joins then stay on one shard too."
                : "Each new reference costs a round trip. Shard both tables by the key's columns, or refer to a reference table.";
        return Stream.of(new Finding(
                Finding.Kind.FOREIGN_KEY,
                List.of(catalog().root(from), catalog().root(to)),
                "foreign key \"%s\" from %s (%s) to %s is checked by the router"
                        .formatted(key.name(), from, String.join(", ", key.columns()), to),
                hint));
    }

    private Stream<Finding> skew(Relation table) {
        double skew = ExpectedSkew.of(table, placements(), survey).orElse(1);
        return skew <= ExpectedSkew.HIGH || survey.rows(table) < Advisor.FEW_ROWS
                ? Stream.empty()
                : Stream.of(new Finding(
                        Finding.Kind.SKEW,
                        List.of(table),
                        String.format(
                                Locale.ROOT,
                                "the fullest shard may have %.1f times the mean of the rows of %s",
                                skew,
                                table),
                        "Choose a key with more values and none dominant, or give a large tenant a shard of its own."));
    }

    private static Finding globalIndex(Relation root, GlobalIndex index) {
        String columns = index.parts().stream().map(GlobalIndex.Part::sql).collect(Collectors.joining(", "));
        return new Finding(
                Finding.Kind.GLOBAL_INDEX,
                List.of(root),
                "key \"%s\" on %s (%s) needs a global index".formatted(index.name(), index.table(), columns),
                "A write that changes such a key commits on two shards. A unique key that includes the shard key needs none.");
    }

    private Catalog catalog() {
        return schema.catalog();
    }

    private Placements placements() {
        return schema.placements();
    }
}
