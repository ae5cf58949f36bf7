package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.Partitioning;
import dev.neki.planner.route.Selectors;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether the shards can run a write as it is, so that no row passes through the router.
 *
 * <pre>
 * DELETE FROM items USING orders WHERE orders.id = order_id    =&gt;    the same text, on each shard
 * </pre>
 *
 * Valid if each shard alone can run the query for the rows to write, with their new values, and every row stays on the
 * shard where it is computed.
 */
record Pushdown(WriteContext context, WriteTarget target, List<Cte> ctes) {
    /** A VALUES list with more distinct keys than this is planned in stages, since it will hardly lie on one shard. */
    private static final int MAX_DISTINCT_KEYS = 64;

    /**
     * The shards that can run a write.
     *
     * @param onlyIfOne whether the route is right only for parameters that select a single shard
     */
    record Reach(ShardSelector shards, boolean onlyIfOne) {}

    Optional<Reach> of(Modification write) {
        if (target.isReference()
                || Arbiters.areGlobal(context, target, write)
                || new RekeyedRows(context, target).mayResultFrom(write)
                || !context.runsOnEach(
                        context.boundFootprints().ofTree(withCtes(write)),
                        target.placement().shards())) {
            return Optional.empty();
        }
        return switch (write) {
            case Modification.Insert insert -> insert(insert);
            case Modification.Update update -> change(write, update.from(), update.condition(), update.writes());
            case Modification.Delete delete -> change(write, delete.using(), delete.condition(), List.of());
            case Merge merge -> merge(merge);
        };
    }

    private Optional<Reach> merge(Merge merge) {
        List<Write> writes =
                merge.actions().stream().flatMap(when -> when.writes().stream()).toList();
        boolean onlyMatches = merge.actions().stream().allMatch(when -> when.match() == Merge.Match.MATCHED);
        if (target.isSharded() && (!onlyMatches || target.isRekeyedBy(writes))) {
            return Optional.empty();
        }
        // Rows that match nothing count too, so the condition rules out no shard.
        return change(merge, merge.source(), onlyMatches ? merge.condition() : Scalar.TRUE, List.of());
    }

    private Optional<Reach> change(Modification write, @Nullable Rel from, Scalar condition, List<Write> writes) {
        Rel joined = from == null ? target.scan() : new Rel.Join(Rel.Join.Kind.INNER, target.scan(), from, Scalar.TRUE);
        Locality rows = locality(evaluating(new Rel.Filter(joined, condition), write, condition));
        if (rows.isRoutable() && !target.isRekeyedBy(writes)) {
            return Optional.of(new Reach(allowedByPolicies(rows.shards(), write), false));
        }
        ShardSelector reach = rows.reach();
        if (!target.isSharded()
                || reach == null
                || !rows.hosts().containsAll(target.placement().shards())
                || !rows.hosts().containsAll(reach.candidates())) {
            return Optional.empty();
        }
        if (!target.isRekeyedBy(writes)) {
            return ifOne(List.of(reach));
        }
        List<Scalar> newKey = target.placement().key().stream()
                .map(part -> writes.stream()
                        .filter(each -> each.target().number() == part.column().number())
                        .map(Write::value)
                        .findFirst()
                        .orElse(target.column(part.column())))
                .toList();
        return ifOne(List.of(reach, shardOf(newKey)));
    }

    /** MERGE finds its rows under other policies, and fails where it may not change one. */
    private ShardSelector allowedByPolicies(ShardSelector shards, Modification write) {
        return write instanceof Merge
                ? shards
                : context.localities()
                        .allowedByPolicies(
                                shards,
                                target.scan(),
                                write instanceof Modification.Update ? Policy.Command.UPDATE : Policy.Command.DELETE);
    }

    private Optional<Reach> insert(Modification.Insert insert) {
        Rel source = insert.source()
                .mapScalars(value -> value instanceof Scalar.Default ? Scalar.Constant.of(null, value.type()) : value);
        Locality rows = locality(source);
        Locality rest = locality(evaluating(target.scan(), insert, Scalar.TRUE));
        if (!rest.isRoutable()) {
            return Optional.empty();
        }
        if (!(target.placement().placement() instanceof Placement.Sharded sharded)) {
            return rows.wholeOn().containsAll(target.placement().shards())
                    ? Optional.of(new Reach(target.allShards(), false))
                    : Optional.empty();
        }
        List<Column> key = keyValues(insert);
        if (key.isEmpty()) {
            return Optional.empty();
        }
        if (rows.spread() != null && rows.reach() != null && staysOnItsShard(rows.spread(), sharded, key)) {
            return Optional.of(new Reach(rows.reach(), false));
        }
        if (!rows.hosts().containsAll(sharded.shards())) {
            return Optional.empty();
        }
        List<List<Scalar>> keys = knownKeys(source, key);
        List<ShardSelector> selectors =
                new ArrayList<>(Stream.ofNullable(rows.reach()).toList());
        if (keys.isEmpty()
                || keys.size() > MAX_DISTINCT_KEYS
                || !selectors.stream().allMatch(reach -> rows.hosts().containsAll(reach.candidates()))) {
            return Optional.empty();
        }
        keys.forEach(each -> selectors.add(shardOf(each)));
        return ifOne(selectors);
    }

    /** Returns the source's columns that become the shard key. */
    private List<Column> keyValues(Modification.Insert insert) {
        List<Integer> numbers =
                insert.columns().stream().map(Modification.Target::number).toList();
        return target.placement().key().stream()
                .map(part -> insert.values().get(numbers.indexOf(part.column().number())))
                .toList();
    }

    private boolean staysOnItsShard(Partitioning rows, Placement.Sharded placement, List<Column> key) {
        return rows.key().size() == key.size()
                && rows.placement().colocatedWith(placement)
                && IntStream.range(0, key.size())
                        .allMatch(part -> rows.key().get(part).exact().contains(key.get(part))
                                && rows.key()
                                        .get(part)
                                        .type()
                                        .hashesLike(target.placement()
                                                .key()
                                                .get(part)
                                                .type()));
    }

    /** Returns the distinct expressions of the key in the source's rows, or none if they are not at its top. */
    private static List<List<Scalar>> knownKeys(Rel source, List<Column> key) {
        if (source instanceof Rel.Values values) {
            return values.rows().stream()
                    .map(row -> key.stream()
                            .map(column -> row.get(values.outputs().indexOf(column)))
                            .toList())
                    .distinct()
                    .limit(MAX_DISTINCT_KEYS + 1)
                    .toList();
        }
        if (source instanceof Rel.Project project) {
            Map<Column, Scalar> values = project.values();
            if (project.input() instanceof Rel.Project inner) {
                Map<Column, Scalar> below = inner.values();
                values.replaceAll((column, value) -> Trees.substitute(value, below));
            }
            return List.of(key.stream()
                    .map(column -> values.getOrDefault(column, column))
                    .toList());
        }
        return List.of();
    }

    /**
     * Returns the shard of a row with this key, found as for a query by that key. If the router cannot compute the key,
     * it returns all shards.
     */
    ShardSelector shardOf(List<Scalar> key) {
        List<Scalar> terms = new ArrayList<>();
        for (int part = 0; part < key.size(); part++) {
            terms.add(context.expressions().notDistinct(target.keyColumns().get(part), key.get(part)));
        }
        boolean computable =
                key.stream().allMatch(value -> Trees.freeColumns(value).isEmpty() && !Scalars.hasSubquery(value));
        ShardSelector reach = computable
                ? context.locality(new Rel.Filter(target.scan(), Scalars.and(terms)))
                        .reach()
                : null;
        return reach == null ? target.allShards() : reach;
    }

    private static Optional<Reach> ifOne(List<ShardSelector> selectors) {
        ShardSelector all = Selectors.union(selectors);
        if (!Selectors.isStatic(all)) {
            return Optional.of(new Reach(all, true));
        }
        return all.select(Arguments.NONE).size() == 1 ? Optional.of(new Reach(all, false)) : Optional.empty();
    }

    /** Returns the query that evaluates, over these rows, each expression of a write but its condition. */
    private Rel evaluating(Rel rows, Modification write, Scalar condition) {
        List<TableColumn> versions = new ArrayList<>(write.returning().before());
        versions.addAll(write.returning().after());
        if (write instanceof Modification.Insert insert && insert.onConflict() != null) {
            versions.addAll(insert.onConflict().excluded());
        }
        Map<Column, Scalar> sameRow = new HashMap<>();
        versions.forEach(each -> sameRow.put(
                each.column(),
                target.findColumn(each.number())
                        .map(Scalar.class::cast)
                        .orElse(Scalar.Constant.of(null, each.column().type()))));
        List<Assignment> values = write.scalars().stream()
                .filter(value -> !value.equals(condition)
                        && (Scalars.volatility(value) != Volatility.IMMUTABLE
                                || context.needsClientsOids(target, value)))
                .map(value -> context.ids().assign("value", Trees.substitute(value, sameRow)))
                .toList();
        return Rel.Project.adding(rows, values);
    }

    private Locality locality(Rel query) {
        return context.locality(withCtes(query));
    }

    private Rel withCtes(Rel body) {
        return ctes.isEmpty() ? body : new Rel.With(ctes, body);
    }
}
