package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.topology.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Tries placements of a table, by planning its statements. A trial's topology has only the tables that share a statement or a foreign
 * key with that table, so its cost does not grow with the schema.
 */
final class PlacementTrials {
    private final Survey survey;
    private final Catalog catalog;
    private final Topology shards;
    private final Workload workload;
    private final Map<Trial, Outcome> known = new HashMap<>();

    /**
     * How well a placement does.
     *
     * @param served the share of the calls that need one shard, with half of those whose joins are co-located
     * @param localConstraints the share of the unique keys, exclusion constraints and foreign keys that the shards keep by themselves
     * @param skew 1 if it is not known
     */
    record Outcome(double served, double localConstraints, double skew) {}

    private record Trial(Relation table, Map<Relation, Choice> choices) {}

    /** Takes a topology that places no table. */
    PlacementTrials(Survey survey, Topology shards, Workload workload) {
        this.survey = survey;
        this.catalog = survey.catalog();
        this.shards = shards;
        this.workload = workload;
    }

    /**
     * Tries one placement.
     *
     * @param isLarge false counts the writes of the tables that refer to this one among its calls, since each checks a foreign key
     * @param others gives each other table's placement
     */
    Outcome of(Relation table, Choice choice, boolean isLarge, Function<Relation, Choice> others) {
        Map<Relation, Choice> choices = new HashMap<>();
        Stream.concat(
                        workload.tablesBeside(survey.nameOf(table)),
                        Advisor.foreignKeysOf(table, catalog)
                                .flatMap(key -> Stream.of(key.relation(), key.referenced()))
                                .map(oid -> catalog.root(catalog.relation(oid))))
                .forEach(other -> choices.computeIfAbsent(other, others));
        choices.put(table, choice);
        return known.computeIfAbsent(
                new Trial(table, choices),
                absent -> run(table, choice, isLarge, Choice.applied(choices, shards, survey)));
    }

    private Outcome run(Relation table, Choice choice, boolean isLarge, Topology layout) {
        Placements placements = new Placements(catalog, layout);
        TablePlacement placed = placements.of(table);
        GlobalKeys constraints = new GlobalKeys(placements);
        Workload.Tally tally = workload.tally(survey.nameOf(table), layout);
        double served =
                tally.singleShard() + tally.colocated() / 2.0 - (choice.equals(Choice.REFERENCE) ? tally.writes() : 0);
        long calls = tally.calls();
        for (ForeignKey key : isLarge ? List.<ForeignKey>of() : catalog.foreignKeysTo(table)) {
            long checks = workload.writes(survey.nameOf(catalog.relation(key.relation())));
            calls += checks;
            served += constraints.isLocal(key) ? checks : 0;
        }
        double local = Stream.concat(
                        table.indexes().stream()
                                .filter(index -> index.valid() && (index.unique() || index.exclusion()))
                                .map(index -> constraints.isLocal(index, placed)),
                        Advisor.foreignKeysOf(table, catalog).map(constraints::isLocal))
                .mapToInt(isLocal -> isLocal ? 1 : 0)
                .average()
                .orElse(1);
        return new Outcome(
                served / Math.max(1, calls),
                local,
                isLarge && survey.rows(table) >= Advisor.FEW_ROWS
                        ? ExpectedSkew.of(table, placements, survey).orElse(1)
                        : 1);
    }
}
