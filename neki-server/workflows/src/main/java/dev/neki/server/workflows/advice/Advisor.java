package dev.neki.server.workflows.advice;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.admin.Report;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The view {@code __neki.advice}. Each candidate changes one table, in a layout where every other table that is not a
 * reference table is hashed over one group: by its shard key, or else by its primary key.
 */
public record Advisor(StatementStatistics statistics) implements Report {
    private static final int FEWEST_SHARDS = 4;
    /** A reference table is small by itself, and beside the largest table. */
    private static final double MAX_REFERENCE_ROWS = 100_000;

    private static final double MAX_REFERENCE_SHARE = 0.05;
    /** Sharding a reference table of fewer rows than this spreads no load, whatever its statements are. */
    static final double FEW_ROWS = 1000;

    /** Skew of up to this much may be sampling noise, and is not penalized. */
    private static final double HARMLESS_SKEW = 0.5;

    record Row(
            int rank,
            String schemaName,
            String tableName,
            String placement,
            @Nullable List<String> shardKey,
            boolean isCurrent,
            long gain,
            long calls,
            long singleShardCalls,
            long colocatedCalls,
            long localForeignKeys,
            double skew) {}

    /**
     * One way to place a table.
     *
     * @param key null for a reference table
     */
    private record Candidate(
            Relation table, @Nullable List<String> key, Workload.Tally tally, long localKeys, double skew) {
        double score() {
            long served =
                    2 * tally.singleShard() + tally.colocated() + localKeys - (key == null ? 2 * tally.writes() : 0);
            return served / penalty(skew);
        }
    }

    private record Ranked(Candidate candidate, boolean isCurrent, double gain) {}

    @Override
    public List<Row> rows(ExecutionContext context) {
        Operators.require(context, "read the advice");
        Schema schema = context.schema();
        List<Relation> tables = Survey.placeableTables(schema.catalog());
        Topology base = Topology.ofShards(
                Math.max(FEWEST_SHARDS, schema.topology().shards().size()));
        for (Relation table : tables) {
            base = placed(base, table, assumedKey(table, schema), schema);
        }
        Workload workload = Workload.of(schema.catalog(), base, statistics.all());
        Map<Relation, Set<List<String>>> keys = new HashMap<>();
        Map<Relation, Sample> samples = new HashMap<>();
        for (Relation table : tables) {
            context.checkCanceled();
            Set<List<String>> own = keys(table, schema, base, workload);
            keys.put(table, own);
            samples.put(
                    table,
                    new Sample(
                            table,
                            own.stream().flatMap(List::stream).distinct().toList(),
                            schema,
                            context.internalSql()));
        }
        double largest = samples.values().stream()
                .mapToDouble(Sample::estimatedRows)
                .max()
                .orElse(0);
        List<Ranked> ranked = new ArrayList<>();
        for (Relation table : tables) {
            Sample sample = requireNonNull(samples.get(table));
            List<String> assumed = assumedKey(table, schema);
            List<@Nullable List<String>> options = new ArrayList<>(
                    assumed == null && sample.estimatedRows() < FEW_ROWS ? Set.of() : requireNonNull(keys.get(table)));
            if (assumed == null || mayBeCopied(sample.estimatedRows(), largest)) {
                options.add(null);
            }
            double now =
                    evaluate(table, assumed, base, schema, workload, sample).score();
            boolean isPlaced =
                    !(schema.topology().placement(Names.declared(table, schema)) instanceof Placement.Single);
            for (List<String> key : options) {
                context.checkCanceled();
                Candidate candidate = evaluate(table, key, base, schema, workload, sample);
                ranked.add(new Ranked(candidate, isPlaced && Objects.equals(key, assumed), candidate.score() - now));
            }
        }
        ranked.sort(Comparator.comparingDouble(Ranked::gain)
                .reversed()
                .thenComparing(each -> !each.isCurrent())
                .thenComparingDouble(each -> each.candidate().skew()));
        return IntStream.range(0, ranked.size())
                .mapToObj(place -> line(place + 1, ranked.get(place)))
                .toList();
    }

    /** Whether a table is small enough for a reference table, beside one with the most rows. */
    static boolean mayBeCopied(double rows, double largest) {
        return rows <= Math.min(MAX_REFERENCE_ROWS, largest * MAX_REFERENCE_SHARE);
    }

    /** Returns what a skew divides a score by. */
    static double penalty(double skew) {
        return Math.max(1, skew - HARMLESS_SKEW);
    }

    /** Returns a table's foreign keys in both directions. */
    static Stream<ForeignKey> foreignKeysOf(Relation table, Catalog catalog) {
        return Stream.concat(table.foreignKeys().stream(), catalog.foreignKeysTo(table).stream())
                .distinct();
    }

    private static @Nullable List<String> assumedKey(Relation table, Schema schema) {
        TablePlacement now = new Placements(schema.catalog(), schema.topology()).of(table);
        List<String> primary = table.primaryKey().map(Index::columns).orElse(List.of());
        return switch (now.placement()) {
            case Placement.Reference reference -> null;
            case Placement.Sharded sharded -> now.problem() == null ? sharded.columns() : List.of();
            case Placement.Single single -> fits(table, primary, Topology.ofShards(2), schema) ? primary : List.of();
        };
    }

    private static Stream<String> columnNames(Statement statement) {
        return Stream.of(
                        Trees.findAll(statement, ColumnRef.class).stream().flatMap(column -> column.names().stream()),
                        Trees.findAll(statement, ColumnTarget.class).stream().map(ColumnTarget::name),
                        Trees.findAll(statement, Join.class).stream().flatMap(join -> join.using().stream()))
                .flatMap(names -> names);
    }

    /** Returns the keys worth trying: those of constraints, and each column that a statement names. */
    static Set<List<String>> keys(Relation table, Schema schema, Topology base, Workload workload) {
        Set<String> named = workload.on(Names.declared(table, schema)).stream()
                .flatMap(use -> Parser.parse(use.sql()).stream())
                .flatMap(Advisor::columnNames)
                .collect(Collectors.toSet());
        Set<List<String>> keys = new LinkedHashSet<>();
        Stream.ofNullable(assumedKey(table, schema)).forEach(keys::add);
        table.foreignKeys().forEach(key -> keys.add(key.columns()));
        table.primaryKey().ifPresent(key -> {
            keys.add(key.columns());
            key.columns().forEach(column -> keys.add(List.of(column)));
        });
        table.columns().stream()
                .filter(column -> named.contains(column.name()))
                .forEach(column -> keys.add(List.of(column.name())));
        keys.removeIf(key -> !fits(table, key, base, schema));
        return keys;
    }

    static boolean fits(Relation table, List<String> key, Topology base, Schema schema) {
        TablePlacement placed = new Placements(schema.catalog(), placed(base, table, key, schema)).of(table);
        return placed.problem() == null
                && placed.key().stream().noneMatch(part -> part.column().isGenerated());
    }

    private static Candidate evaluate(
            Relation table,
            @Nullable List<String> key,
            Topology base,
            Schema schema,
            Workload workload,
            Sample sample) {
        Topology layout = placed(base, table, key, schema);
        Placements placements = new Placements(schema.catalog(), layout);
        long localKeys = foreignKeysOf(table, schema.catalog())
                .filter(new GlobalKeys(placements)::isLocal)
                .count();
        return new Candidate(
                table,
                key,
                workload.tally(Names.declared(table, schema), layout),
                localKeys,
                sample.skew(placements.of(table)));
    }

    private static Topology placed(Topology base, Relation table, @Nullable List<String> key, Schema schema) {
        TableName name = Names.declared(table, schema);
        return key == null ? base.withReference(name) : base.withSharded(name, key);
    }

    private static Row line(int rank, Ranked ranked) {
        Candidate candidate = ranked.candidate();
        return new Row(
                rank,
                candidate.table().schema(),
                candidate.table().name(),
                candidate.key() == null ? "reference" : "sharded",
                candidate.key(),
                ranked.isCurrent(),
                Math.round(ranked.gain()),
                candidate.tally().calls(),
                candidate.tally().singleShard(),
                candidate.tally().colocated(),
                candidate.localKeys(),
                candidate.skew());
    }
}
