package dev.neki.server.workflows.advice;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.ShardIndex;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalDouble;

/**
 * Estimates the fullest shard's rows over the mean from statistics alone. Null and the common values go where the shard index puts
 * them. The other values fall on the shards by chance, or under a range index as the histogram says.
 */
final class ExpectedSkew {
    /** Above this, a shard key is worth a warning. */
    static final double HIGH = 1.5;

    private static final int SAMPLES_PER_SHARD = 256;

    private final Placement.Sharded placement;
    private final Map<ShardId, Double> shares = new HashMap<>();

    private ExpectedSkew(Placement.Sharded placement) {
        this.placement = placement;
    }

    /** Returns the skew of a sharded table, if its key has statistics. */
    static OptionalDouble of(Relation table, Placements placements, Survey survey) {
        TablePlacement placed = placements.of(table);
        if (!(placed.placement() instanceof Placement.Sharded sharded) || placed.problem() != null) {
            return OptionalDouble.empty();
        }
        List<ColumnValues> key = sharded.columns().stream()
                .map(column -> survey.values().of(table).get(column))
                .filter(Objects::nonNull)
                .toList();
        if (key.size() < sharded.columns().size()) {
            return OptionalDouble.empty();
        }
        double rows = Math.max(1, survey.rows(table));
        ExpectedSkew skew = new ExpectedSkew(sharded);
        if (key.size() == 1) {
            skew.place(key.getFirst(), selector(table, placements, sharded), rows);
        } else {
            double combinations = key.stream()
                    .mapToDouble(column -> Math.max(1, column.distinctValues(rows)))
                    .reduce(1, (product, values) -> product * values);
            skew.byChance(1, key.isEmpty() ? Double.POSITIVE_INFINITY : Math.min(rows, combinations));
        }
        return OptionalDouble.of(skew.result());
    }

    /** The planner's selector reads a value's text as the key's type. */
    private static ShardSelector selector(Relation table, Placements placements, Placement.Sharded sharded) {
        String column = sharded.columns().getFirst();
        String sql = "SELECT FROM " + Names.sql(table) + " WHERE " + Quoting.identifier(column) + " = $1";
        int type = placements
                .catalog()
                .baseType(table.column(column).orElseThrow().type())
                .oid();
        PlanOptions options =
                PlanOptions.of(List.of(placements.catalog().type(type).schema()), table.owner(), List.of(type), false);
        return Workload.plan(Planner.of(placements.catalog(), placements.topology()), sql, options)
                                .orElse(null)
                        instanceof RoutePlan plan
                ? plan.route().shards()
                : new ShardSelector.Fixed(sharded.shards());
    }

    private void place(ColumnValues column, ShardSelector selector, double rows) {
        shares.merge(placement.shardOf(KeyValue.NULL), column.nullFraction(), Double::sum);
        double unplaced = 0;
        double unplacedValues =
                Math.max(0, column.distinctValues(rows) - column.common().size());
        for (int index = 0; index < column.common().size(); index++) {
            double share = column.frequencies().get(index);
            if (!place(column.common().get(index), share, selector)) {
                unplaced += share;
                unplacedValues++;
            }
        }
        if (placement.index() instanceof ShardIndex.Range && !column.bounds().isEmpty()) {
            column.bounds()
                    .forEach(bound -> place(
                            bound, column.otherFraction() / column.bounds().size(), selector));
        } else {
            byChance(column.otherFraction() + unplaced, Math.max(1, unplacedValues));
        }
    }

    /** Returns false for a value that only Postgres can read. */
    private boolean place(String value, double share, ShardSelector selector) {
        List<ShardId> shards = selector.select(BoundArguments.of(Bindings.ofText(value)));
        if (shards.size() == 1) {
            shares.merge(shards.getFirst(), share, Double::sum);
        }
        return shards.size() == 1;
    }

    /** Gives each shard what the unluckiest may expect: its part of the values, and the largest of so many deviations. */
    private void byChance(double share, double values) {
        double deviations = Math.sqrt(2 * Math.log(placement.shards().size()));
        partsOfKeySpace()
                .forEach((shard, part) -> shares.merge(
                        shard,
                        share * Math.min(1, part + deviations * Math.sqrt(part * (1 - part) / values)),
                        Double::sum));
    }

    private Map<ShardId, Double> partsOfKeySpace() {
        Map<ShardId, Double> parts = new HashMap<>();
        int samples = SAMPLES_PER_SHARD * placement.shards().size();
        for (int sample = 0; sample < samples; sample++) {
            long step = Long.divideUnsigned(-1, samples);
            long position = sample * step + step / 2;
            ShardId shard = switch (placement.index()) {
                case ShardIndex.Modulo modulo -> placement.shardOf((long) sample);
                case ShardIndex.Range range ->
                    placement.shards().get(sample % placement.shards().size());
                case ShardIndex.Hash hash -> placement.shardAt(position);
                case ShardIndex.Random random -> placement.shardAt(position);
            };
            parts.merge(shard, 1.0 / samples, Double::sum);
        }
        return parts;
    }

    private double result() {
        double fullest =
                shares.values().stream().mapToDouble(Double::doubleValue).max().orElse(0);
        return Math.clamp(
                fullest * placement.shards().size(), 1, placement.shards().size());
    }
}
