package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.advice.KeyFamilies.Column;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * What a topology would mean for a database.
 *
 * @param groups the largest first, and those that are not sharded last
 * @param findings the gravest first
 * @param statements the costliest first, without those that use no table
 */
public record Assessment(
        Topology topology, List<Group> groups, List<Finding> findings, List<StatementVerdict> statements) {
    /** How a group's tables are placed. */
    public enum Way {
        SHARDED,
        RANDOM,
        REFERENCE,
        UNSHARDED
    }

    /**
     * Tables that go together, the largest first.
     *
     * @param origin for sharded tables, the column that their keys refer to, such as {@code public.accounts.id}; else empty
     */
    public record Group(Way way, String origin, List<ShardId> shards, List<Table> tables) {
        double rows() {
            return tables.stream().mapToDouble(Table::rows).sum();
        }
    }

    /** A table, with its partitions. */
    public record Table(Relation relation, List<String> key, double rows, OptionalDouble skew) {}

    private record GroupKey(Way way, String origin, List<ShardId> shards) {}

    /** Judges a topology. */
    public static Assessment of(Survey survey, Topology topology) {
        Schema schema = survey.under(topology);
        List<Relation> tables = Survey.placeableTables(survey.catalog());
        TableFindings keys = new TableFindings(survey, schema);
        CodeFindings code = new CodeFindings(survey, schema);
        List<Finding> findings = Stream.of(
                        keys.unplaceable(),
                        code.unplaceable(),
                        tables.stream().flatMap(keys::of),
                        tables.stream().flatMap(code::of),
                        code.ofViewsAndFunctions())
                .flatMap(some -> some)
                .sorted(Comparator.comparing(Finding::kind).thenComparing(Finding::message))
                .toList();
        StatementJudge judge = new StatementJudge(survey, schema);
        List<StatementVerdict> statements = survey.statements().stream()
                .map(statement -> judge.judge(statement, List.of()))
                .filter(verdict -> verdict.scope() != StatementVerdict.Scope.IRRELEVANT)
                .sorted(Comparator.comparingDouble(StatementVerdict::extraCost)
                        .thenComparingLong(verdict -> verdict.statement().calls())
                        .reversed())
                .toList();
        return new Assessment(topology, groups(survey, tables, schema.placements()), findings, statements);
    }

    /** Returns the findings of one kind. */
    public List<Finding> findings(Finding.Kind kind) {
        return findings.stream().filter(finding -> finding.kind() == kind).toList();
    }

    /** Returns the statements of one scope. */
    public List<StatementVerdict> statements(StatementVerdict.Scope scope) {
        return statements.stream().filter(verdict -> verdict.scope() == scope).toList();
    }

    private static List<Group> groups(Survey survey, List<Relation> tables, Placements placements) {
        KeyFamilies families = new KeyFamilies(survey.catalog(), tables);
        Map<GroupKey, List<Table>> groups = new LinkedHashMap<>();
        for (Relation table : tables.stream()
                .sorted(Comparator.comparingDouble(survey::rows).reversed().thenComparing(Relation::toString))
                .toList()) {
            TablePlacement placed = placements.of(table);
            List<String> key = placed.placement() instanceof Placement.Sharded sharded ? sharded.columns() : List.of();
            Way way = switch (placed.placement()) {
                case Placement.Sharded sharded -> key.isEmpty() ? Way.RANDOM : Way.SHARDED;
                case Placement.Reference copies -> Way.REFERENCE;
                case Placement.Single single -> Way.UNSHARDED;
            };
            List<String> origins = key.stream()
                    .map(column -> families.origin(new Column(table, column)))
                    .map(Column::toString)
                    .toList();
            GroupKey group = new GroupKey(way, String.join(", ", origins), placed.shards());
            List<Table> others = groups.getOrDefault(group, List.of());
            if (way == Way.SHARDED
                    && !others.isEmpty()
                    && !placed.colocatedWith(placements.of(others.getFirst().relation()))) {
                // Its key has the others' values, but another type or shard index.
                group = new GroupKey(way, table + "." + String.join(", ", key), placed.shards());
            }
            groups.computeIfAbsent(group, absent -> new ArrayList<>())
                    .add(new Table(table, key, survey.rows(table), ExpectedSkew.of(table, placements, survey)));
        }
        return groups.entrySet().stream()
                .map(group -> new Group(
                        group.getKey().way(),
                        group.getKey().origin(),
                        group.getKey().shards(),
                        group.getValue()))
                .sorted(Comparator.comparing(Group::way)
                        .thenComparing(Comparator.comparingDouble(Group::rows).reversed()))
                .toList();
    }
}
