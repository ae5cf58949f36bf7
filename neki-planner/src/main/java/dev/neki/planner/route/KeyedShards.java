package dev.neki.planner.route;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.KeyedFootprint;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.typing.Expressions;
import dev.neki.planner.typing.TypeRules;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the shard that can run a whole statement with all the code that it calls, for those arguments that put every shard
 * key which they use on one shard.
 *
 * <pre>
 * CALL pay($1, $2)    =&gt;    the shard of $1 and that of $2, if they are the same
 * </pre>
 */
public record KeyedShards(Placements placements, Footprints footprints) {
    /** Returns a selector that is right where it picks one shard, unless it never does. This is for a DO or a CALL. */
    public Optional<ShardSelector> of(Statement statement, List<Integer> parameterTypes) {
        return among(new Hosts(placements, footprints).all(), statement, parameterTypes);
    }

    /** Does the same for a query, whose own expressions may rule out shards. */
    public Optional<ShardSelector> of(Statement statement, BoundStatement bound) {
        Hosts hosts = new Hosts(placements, footprints);
        List<ShardId> allowed = hosts.all();
        for (Rel node : Trees.nodes(bound.root())) {
            allowed = Hosts.among(allowed, hosts.ofBuiltIns(node));
        }
        // OIDs and row addresses are those of the shard that runs the query.
        boolean showsShard = Trees.scans(bound.root()).stream()
                .anyMatch(scan -> Catalog.isBuiltInOid(scan.table().oid())
                        || scan.columns().stream().anyMatch(column -> column.number() < 0));
        return showsShard
                ? Optional.empty()
                : among(
                        allowed,
                        statement,
                        bound.parameters().stream().map(SqlType::oid).toList());
    }

    /**
     * Finds the shards that hold the rows which a statement and its code use, however many those shards are. It finds nothing unless
     * every sharded table is used by its key.
     */
    public Optional<ShardSelector> used(Statement statement, List<Integer> parameterTypes) {
        return footprints
                .rowsByKeys(statement, parameterTypes)
                .map(code ->
                        Selectors.union(Stream.concat(code.uses().stream().map(this::of), unkeyed(code.footprint()))
                                .toList()));
    }

    /** Returns the shards of the tables that no key picks a shard of. A table that every shard has can be read on any. */
    private Stream<ShardSelector> unkeyed(Footprint does) {
        List<ShardId> all = placements.topology().shards();
        Stream<TablePlacement> read = does.reads().stream()
                .map(placements::of)
                .filter(table -> !table.shards().containsAll(all));
        return Stream.concat(read, does.writes().stream().map(placements::of))
                .filter(table -> table.key().isEmpty() || table.shards().size() == 1)
                .map(table -> new ShardSelector.Fixed(table.shards()));
    }

    private Optional<ShardSelector> among(List<ShardId> allowed, Statement statement, List<Integer> parameterTypes) {
        KeyedFootprint code = footprints.byKeys(statement, parameterTypes).orElse(null);
        List<ShardId> hosts = code == null ? List.of() : code.footprint().hosts(placements, allowed);
        if (code == null || hosts.isEmpty()) {
            return Optional.empty();
        }
        ShardSelector keys = Selectors.union(code.uses().stream().map(this::of).toList());
        ShardSelector shards = hosts.containsAll(keys.candidates())
                ? keys
                : Selectors.union(List.of(keys, ShardSelector.of(hosts.getFirst())));
        return Selectors.isStatic(shards) && shards.select(Arguments.NONE).size() > 1
                ? Optional.empty()
                : Optional.of(shards);
    }

    /** Finds the shards of the rows as for a query by their key. Where the router cannot compute it, that is all shards. */
    private ShardSelector of(KeyedFootprint.Use use) {
        TablePlacement table = placements.of(use.table());
        Placement.Sharded sharded = (Placement.Sharded) table.placement();
        if (use.key().size() > 1) {
            return prune(table, sharded, use.key());
        }
        List<ShardSelector> parts = new ArrayList<>();
        KeyedFootprint.Values key = use.key().getFirst();
        for (Scalar value : key.values()) {
            parts.add(JsonKey.selector(sharded, table.key().getFirst().type(), value)
                    .orElseGet(() ->
                            prune(table, sharded, List.of(new KeyedFootprint.Values(List.of(value), List.of())))));
        }
        key.arrays()
                .forEach(array -> parts.add(
                        prune(table, sharded, List.of(new KeyedFootprint.Values(List.of(), List.of(array))))));
        return Selectors.union(parts);
    }

    private ShardSelector prune(TablePlacement table, Placement.Sharded sharded, List<KeyedFootprint.Values> key) {
        Expressions expressions = new Expressions(placements.catalog());
        Ids ids = new Ids();
        List<KeyPart> parts = new ArrayList<>();
        List<Scalar> terms = new ArrayList<>();
        for (int index = 0; index < key.size(); index++) {
            TablePlacement.KeyColumn part = table.key().get(index);
            Column column = ids.column(
                    part.column().name(), new TypeRules(placements.catalog()).base(Binder.typeOf(part.column())));
            parts.add(new KeyPart(part.type(), Set.of(column), Set.of(), Set.of(), false));
            try {
                terms.add(Scalars.or(Stream.concat(
                                key.get(index).values().stream().map(value -> expressions.notDistinct(column, value)),
                                key.get(index).arrays().stream().map(array -> expressions.equalsAny(column, array)))
                        .toList()));
            } catch (BindException noEquality) {
                return new ShardSelector.Fixed(sharded.shards());
            }
        }
        return new ShardPruning(placements.catalog()).prune(new Partitioning(sharded, parts), Scalars.and(terms));
    }
}
