package dev.neki.server.workflows.advice;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.advice.KeyFamilies.Column;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Proposes where each table should be.
 *
 * <ol>
 *   <li>Each large table takes the key that would serve it best if all of that key's {@linkplain KeyFamilies family} took it too.
 *   <li>Each table in turn takes its best placement beside those that the others have. A small one may join a family, be a
 *       reference table, or stay unsharded.
 *   <li>Tables whose placement the router would refuse stay unsharded.
 * </ol>
 */
public final class Proposal {
    /** What counts for a placement, each from 0 to 1: its statements, the company of other tables, and its constraints. */
    private static final double STATEMENTS = 3;

    private static final double COMPANY = 1.5;
    private static final double CONSTRAINTS = 0.5;

    /** Other things being equal, a small table is best left alone. */
    private static final double SIMPLICITY = 0.1;

    /** A key needs this many values for each shard, and a column that is no constraint's many more. */
    private static final int FEWEST_VALUES = 2;

    private static final int FEWEST_VALUES_OF_PLAIN_COLUMN = 100;
    private static final int ROUNDS = 2;

    private final Survey survey;
    private final Topology start;
    private final List<Relation> tables;
    private final KeyFamilies families;
    private final Workload workload;
    private final double largest;
    private final Map<Relation, List<Choice>> keys = new HashMap<>();
    private final Map<Relation, Choice> chosen = new LinkedHashMap<>();
    private final Map<Column, List<Relation>> members = new HashMap<>();
    private final Map<Relation, String> keptBack = new LinkedHashMap<>();
    private int widestFamily;

    /**
     * The result.
     *
     * @param keptBack why some tables that are worth sharding stay unsharded
     */
    public record Result(Topology topology, Map<Relation, String> keptBack) {}

    private enum Way {
        SHARDED,
        REFERENCE,
        UNSHARDED
    }

    /**
     * A placement of one table.
     *
     * @param family that of a key with one column
     */
    private record Choice(
            Way way, List<String> key, @Nullable Column family) {
        static final Choice REFERENCE = new Choice(Way.REFERENCE, List.of(), null);
        static final Choice UNSHARDED = new Choice(Way.UNSHARDED, List.of(), null);
        static final Choice RANDOM = new Choice(Way.SHARDED, List.of(), null);
    }

    private Proposal(Survey survey, Topology start) {
        this.survey = survey;
        this.start = start;
        this.tables = Survey.placeableTables(survey.catalog()).stream()
                .filter(table -> !table.ofExtension())
                .sorted(Comparator.comparingDouble(survey::rows).reversed().thenComparing(Relation::toString))
                .toList();
        this.families = new KeyFamilies(survey.catalog(), tables);
        this.workload = Workload.of(survey, start);
        this.largest = tables.stream().mapToDouble(survey::rows).max().orElse(0);
    }

    /** Proposes placements within the shards of a topology. What that says of other databases is kept. */
    public static Result of(Survey survey, Topology shards) {
        Proposal proposal = new Proposal(survey, shards);
        Topology layout = proposal.chooseKeys();
        for (int round = 0; round < ROUNDS; round++) {
            layout = proposal.improve(layout);
        }
        return new Result(proposal.withoutRefusals(layout), proposal.keptBack);
    }

    /** Whether the tables have too few rows to tell which are large. Then those that refer to another count as large. */
    public static boolean goesByShapeAlone(Survey survey) {
        return Survey.placeableTables(survey.catalog()).stream()
                .allMatch(table -> survey.rows(table) < Advisor.FEW_ROWS);
    }

    private boolean isLarge(Relation table) {
        return largest < Advisor.FEW_ROWS
                ? !families.linksOf(table).isEmpty()
                : survey.rows(table) >= Advisor.FEW_ROWS && !Advisor.mayBeCopied(survey.rows(table), largest);
    }

    private Topology chooseKeys() {
        Topology copies = start;
        for (Relation table : tables) {
            keys.put(table, keysOf(table));
            copies = placed(copies, table, Choice.REFERENCE);
        }
        Map<Column, Map<Relation, Choice>> byFamily = new HashMap<>();
        for (Relation table : tables) {
            keys(table).stream()
                    .filter(key -> key.family() != null)
                    .forEach(key -> byFamily.computeIfAbsent(key.family(), absent -> new LinkedHashMap<>())
                            .putIfAbsent(table, key));
        }
        byFamily.forEach((family, all) ->
                members.put(family, all.keySet().stream().filter(this::isLarge).toList()));
        widestFamily = members.values().stream().mapToInt(List::size).max().orElse(0);

        Topology base = copies;
        Map<Column, Topology> hopes = new HashMap<>();
        Topology layout = copies;
        for (Relation table : tables) {
            Choice best = !isLarge(table)
                    ? Choice.REFERENCE
                    : best(keys(table), key -> {
                        Topology hope = key.family() == null
                                ? base
                                : hopes.computeIfAbsent(
                                        key.family(), family -> placed(base, requireNonNull(byFamily.get(family))));
                        return score(table, key, placed(hope, table, key));
                    });
            chosen.put(table, best);
            layout = placed(layout, table, best);
        }
        members.clear();
        chosen.forEach(this::join);
        return layout;
    }

    private Topology improve(Topology before) {
        Topology layout = before;
        for (Relation table : tables) {
            Choice former = requireNonNull(chosen.get(table));
            if (former.family() != null) {
                members(former).remove(table);
            }
            List<Choice> choices = isLarge(table)
                    ? keys(table)
                    : Stream.concat(
                                    Stream.of(Choice.UNSHARDED, Choice.REFERENCE),
                                    keys(table).stream()
                                            .filter(key -> !members(key).isEmpty()))
                            .toList();
            Topology others = layout;
            Choice best = best(choices, choice -> score(table, choice, placed(others, table, choice)));
            chosen.put(table, best);
            join(table, best);
            layout = placed(layout, table, best);
        }
        return layout;
    }

    private Topology withoutRefusals(Topology before) {
        Topology layout = before;
        while (true) {
            Schema schema = survey.under(layout);
            Map<Relation, String> refused = new LinkedHashMap<>();
            Stream.concat(
                            new TableFindings(survey, schema).unplaceable(),
                            new CodeFindings(survey, schema).unplaceable())
                    .forEach(finding -> finding.tables().stream()
                            .filter(table -> chosen.containsKey(table) && !Choice.UNSHARDED.equals(chosen.get(table)))
                            .forEach(table -> refused.putIfAbsent(table, finding.message())));
            if (refused.isEmpty()) {
                return layout;
            }
            keptBack.putAll(refused);
            for (Relation table : refused.keySet()) {
                chosen.put(table, Choice.UNSHARDED);
                layout = placed(layout, table, Choice.UNSHARDED);
            }
        }
    }

    /** Returns the keys that a table can have, those that are never null first. Without any, its rows go to shards at random. */
    private List<Choice> keysOf(Relation table) {
        List<String> links = families.linksOf(table);
        Schema schema = survey.under(start);
        List<Choice> usable = Stream.of(
                        links.stream().map(List::of),
                        Advisor.keys(table, schema, start, workload).stream(),
                        table.indexes().stream()
                                .filter(Index::exclusion)
                                .flatMap(index -> index.columns().stream())
                                .map(List::of))
                .flatMap(some -> some)
                .distinct()
                .filter(key ->
                        !key.isEmpty() && Advisor.fits(table, key, start, schema) && hasEnoughValues(table, key, links))
                .sorted(Comparator.comparing(key -> !key.stream()
                        .allMatch(name ->
                                table.column(name).filter(Attribute::notNull).isPresent())))
                .map(key -> new Choice(
                        Way.SHARDED, key, key.size() == 1 ? families.origin(new Column(table, key.getFirst())) : null))
                .toList();
        return usable.isEmpty() ? List.of(Choice.RANDOM) : usable;
    }

    private boolean hasEnoughValues(Relation table, List<String> key, List<String> links) {
        boolean identifies = key.size() > 1
                || links.containsAll(key)
                || table.indexes().stream()
                        .filter(index -> index.primary() || index.exclusion())
                        .anyMatch(index -> index.columns().containsAll(key));
        Optional<Double> values = survey.catalog()
                .statistics(table)
                .filter(statistics -> key.size() == 1 && statistics.rows() >= Advisor.FEW_ROWS)
                .flatMap(statistics -> statistics.column(key.getFirst()))
                .map(TableStatistics.ColumnStatistics::distinct);
        int fewest = start.shards().size() * (identifies ? FEWEST_VALUES : FEWEST_VALUES_OF_PLAIN_COLUMN);
        return values.map(count -> count >= fewest).orElse(identifies);
    }

    private double score(Relation table, Choice choice, Topology layout) {
        Placements placements = new Placements(survey.catalog(), layout);
        TablePlacement placed = placements.of(table);
        GlobalKeys constraints = new GlobalKeys(placements);
        if (table.indexes().stream().anyMatch(index -> index.exclusion() && !constraints.isLocal(index, placed))) {
            return -STATEMENTS;
        }
        long company =
                members(choice).stream().filter(other -> !other.equals(table)).count();
        double local = Stream.concat(
                        table.uniqueIndexes().stream().map(index -> constraints.isLocal(index, placed)),
                        Advisor.foreignKeysOf(table, survey.catalog()).map(constraints::isLocal))
                .mapToInt(isLocal -> isLocal ? 1 : 0)
                .average()
                .orElse(1);
        double score = STATEMENTS * served(table, choice, constraints)
                + COMPANY * Math.min(1, company / Math.max(1.0, widestFamily - 1))
                + CONSTRAINTS * local
                + (choice.way() == Way.UNSHARDED ? SIMPLICITY : 0);
        return isLarge(table) && largest >= Advisor.FEW_ROWS
                ? (1 + score)
                        / Advisor.penalty(
                                ExpectedSkew.of(table, placements, survey).orElse(1))
                : 1 + score;
    }

    /**
     * Returns the share of a table's calls that need one shard, with half of those whose joins are co-located. For a small table, the
     * writes of the tables that refer to it count too: each checks a foreign key, on its own shard or on another.
     */
    private double served(Relation table, Choice choice, GlobalKeys constraints) {
        Workload.Tally tally =
                workload.tally(survey.nameOf(table), constraints.placements().topology());
        double served =
                tally.singleShard() + tally.colocated() / 2.0 - (choice.way() == Way.REFERENCE ? tally.writes() : 0);
        double calls = (double) tally.calls();
        for (ForeignKey key :
                isLarge(table) ? List.<ForeignKey>of() : survey.catalog().foreignKeysTo(table)) {
            long checks = workload.writes(survey.nameOf(survey.catalog().relation(key.relation())));
            calls += checks;
            served += constraints.isLocal(key) ? checks : 0;
        }
        return served / Math.max(1, calls);
    }

    /** Of equals, this returns the first. */
    private static Choice best(List<Choice> choices, ToDoubleFunction<Choice> score) {
        return choices.size() == 1
                ? choices.getFirst()
                : choices.stream()
                        .map(choice -> Map.entry(choice, score.applyAsDouble(choice)))
                        .reduce((first, second) -> second.getValue() > first.getValue() ? second : first)
                        .orElseThrow()
                        .getKey();
    }

    private List<Choice> keys(Relation table) {
        return requireNonNull(keys.get(table));
    }

    /** Returns the large tables that have a key of the same family. */
    private List<Relation> members(Choice choice) {
        return members.getOrDefault(choice.family(), List.of());
    }

    private void join(Relation table, Choice choice) {
        if (choice.family() != null) {
            List<Relation> family = members.computeIfAbsent(choice.family(), absent -> new ArrayList<>());
            if (isLarge(table)) {
                family.add(table);
            }
        }
    }

    private Topology placed(Topology layout, Map<Relation, Choice> choices) {
        Topology result = layout;
        for (Map.Entry<Relation, Choice> choice : choices.entrySet()) {
            result = placed(result, choice.getKey(), choice.getValue());
        }
        return result;
    }

    private Topology placed(Topology layout, Relation table, Choice choice) {
        return switch (choice.way()) {
            case SHARDED -> layout.withSharded(survey.nameOf(table), choice.key());
            case REFERENCE -> layout.withReference(survey.nameOf(table));
            case UNSHARDED -> layout.withUnsharded(survey.nameOf(table));
        };
    }
}
