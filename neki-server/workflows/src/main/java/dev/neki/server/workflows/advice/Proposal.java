package dev.neki.server.workflows.advice;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.advice.KeyFamilies.Column;
import dev.neki.topology.Topology;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
    /** The weights of what counts for a placement: its statements, the company of other tables, and its constraints. */
    private static final double STATEMENTS = 3;

    private static final double COMPANY = 1.5;
    private static final double CONSTRAINTS = 0.5;

    /** Other things being equal, a small table is best left alone. */
    private static final double SIMPLICITY = 0.1;

    private static final int ROUNDS = 2;

    private final Survey survey;
    private final List<Relation> tables;
    private final Set<Relation> large;
    private final PlacementTrials trials;
    private final Map<Relation, List<Choice>> keys = new HashMap<>();
    private final Map<Relation, Choice> chosen = new LinkedHashMap<>();

    /** The large tables that are sharded by each family, or at first all that could be. */
    private final SetMultimap<Column, Relation> members = HashMultimap.create();

    private final int widestFamily;

    /**
     * The result.
     *
     * @param keptBack why some tables that are worth sharding stay unsharded
     */
    public record Result(Topology topology, Map<Relation, String> keptBack) {}

    private Proposal(Survey survey, int shardCount) {
        this.survey = survey;
        this.tables = Survey.placeableTables(survey.catalog()).stream()
                .filter(table -> !table.ofExtension())
                .sorted(Comparator.comparingDouble(survey::rows).reversed().thenComparing(Relation::toString))
                .toList();
        Topology shards = Topology.ofShards(shardCount);
        KeyFamilies families = new KeyFamilies(survey.catalog(), tables);
        Workload workload = Workload.of(survey, shards);
        this.trials = new PlacementTrials(survey, shards, workload);
        double largest = tables.stream().mapToDouble(survey::rows).max().orElse(0);
        this.large = tables.stream()
                .filter(
                        goesByShapeAlone(survey)
                                ? table -> !families.linksOf(table).isEmpty()
                                : table -> survey.rows(table) >= Advisor.FEW_ROWS
                                        && !Advisor.mayBeCopied(survey.rows(table), largest))
                .collect(Collectors.toSet());
        KeyCandidates candidates = new KeyCandidates(survey, shards, families, workload);
        tables.forEach(table -> keys.put(table, candidates.of(table)));
        large.forEach(table -> keys(table).forEach(key -> join(table, key)));
        this.widestFamily = members.keySet().stream()
                .mapToInt(family -> members.get(family).size())
                .max()
                .orElse(0);
    }

    /** Proposes placements within the shards of a topology. What that says of other databases is kept. */
    public static Result of(Survey survey, Topology base) {
        Proposal proposal = new Proposal(survey, base.shards().size());
        proposal.chooseKeys();
        for (int round = 0; round < ROUNDS; round++) {
            proposal.tables.forEach(proposal::improve);
        }
        return proposal.withoutRefusals(base);
    }

    /** Whether the tables have too few rows to tell which are large. Then those that refer to another count as large. */
    public static boolean goesByShapeAlone(Survey survey) {
        return Survey.placeableTables(survey.catalog()).stream()
                .allMatch(table -> survey.rows(table) < Advisor.FEW_ROWS);
    }

    private void chooseKeys() {
        for (Relation table : tables) {
            chosen.put(
                    table,
                    large.contains(table)
                            ? best(keys(table), key -> score(table, key, other -> atBest(other, key)))
                            : Choice.REFERENCE);
        }
        members.clear();
        chosen.forEach(this::join);
    }

    /** Returns the placement of a table that would suit another table's key best. */
    private Choice atBest(Relation table, Choice otherKey) {
        return keys.getOrDefault(table, List.of()).stream()
                .filter(key -> key.family() != null && key.family().equals(otherKey.family()))
                .findFirst()
                .orElse(Choice.REFERENCE);
    }

    private void improve(Relation table) {
        members.remove(requireNonNull(chosen.get(table)).family(), table);
        List<Choice> choices = large.contains(table)
                ? keys(table)
                : Stream.concat(
                                Stream.of(Choice.UNSHARDED, Choice.REFERENCE),
                                keys(table).stream().filter(key -> members.containsKey(key.family())))
                        .toList();
        // The tables that have no choice are extensions', which are copied.
        Choice best =
                best(choices, choice -> score(table, choice, other -> chosen.getOrDefault(other, Choice.REFERENCE)));
        chosen.put(table, best);
        join(table, best);
    }

    private Result withoutRefusals(Topology base) {
        Map<Relation, String> keptBack = new LinkedHashMap<>();
        while (true) {
            Schema schema = survey.under(Choice.applied(chosen, base, survey));
            int before = keptBack.size();
            Stream.concat(
                            new TableFindings(survey, schema).unplaceable(),
                            new CodeFindings(survey, schema).unplaceable())
                    .forEach(finding -> finding.tables().stream()
                            .filter(table -> !chosen.getOrDefault(table, Choice.UNSHARDED)
                                    .equals(Choice.UNSHARDED))
                            .forEach(table -> keptBack.putIfAbsent(table, finding.message())));
            if (keptBack.size() == before) {
                return new Result(schema.topology(), keptBack);
            }
            keptBack.keySet().forEach(table -> chosen.put(table, Choice.UNSHARDED));
        }
    }

    private double score(Relation table, Choice choice, Function<Relation, Choice> others) {
        PlacementTrials.Outcome outcome = trials.of(table, choice, large.contains(table), others);

        Set<Relation> family = choice.family() == null ? Set.of() : members.get(choice.family());
        int company = family.size() - (family.contains(table) ? 1 : 0);
        // Starting from 1 lets skew count against a key that has nothing else for it.
        double score = 1
                + STATEMENTS * outcome.served()
                + COMPANY * Math.min(1, company / Math.max(1.0, widestFamily - 1))
                + CONSTRAINTS * outcome.localConstraints()
                + (choice.equals(Choice.UNSHARDED) ? SIMPLICITY : 0);
        return score / Advisor.penalty(outcome.skew());
    }

    /** Of equals, this returns the first. */
    private static Choice best(List<Choice> choices, ToDoubleFunction<Choice> score) {
        return choices.stream()
                .map(choice -> Map.entry(choice, score.applyAsDouble(choice)))
                .reduce((first, second) -> second.getValue() > first.getValue() ? second : first)
                .orElseThrow()
                .getKey();
    }

    private List<Choice> keys(Relation table) {
        return requireNonNull(keys.get(table));
    }

    private void join(Relation table, Choice choice) {
        if (choice.family() != null && large.contains(table)) {
            members.put(choice.family(), table);
        }
    }
}
