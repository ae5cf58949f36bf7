package dev.neki.planner.route;

import dev.neki.eval.expression.Expr;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.Division;
import dev.neki.planner.plan.KeySource;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.translate.RouterTypes;
import dev.neki.planner.typing.KeyEqualities;
import dev.neki.topology.KeyType;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Rows that the router sends along with a route, each to the shard of its key, so that they lie as those of a table do. */
record DividedInput(Partitioning rows, Division division) {
    /** Divides an input by the columns to which a query is pinned, if the router can hash them. */
    static Optional<DividedInput> of(Rel.Input input, Partitioning pin, Catalog catalog) {
        KeyEqualities equalities = new KeyEqualities(catalog);
        RouterTypes types = new RouterTypes(catalog);
        List<KeyPart> key = new ArrayList<>();
        List<Integer> fields = new ArrayList<>();
        List<KeySource> sources = new ArrayList<>();
        for (KeyPart part : pin.key()) {
            Column column = input.outputs().stream()
                    .filter(part.outer()::contains)
                    .findFirst()
                    .orElse(null);
            KeyType type =
                    column == null ? null : equalities.keyType(column.type()).orElse(null);
            if (column == null
                    || type == null
                    || !types.isKnown(column.type())
                    || !part.type().hashesLike(type)) {
                return Optional.empty();
            }
            // A row without a shard, such as one with a NULL, matches nothing and may go anywhere. So its column does
            // not
            // tell where equal rows are.
            key.add(new KeyPart(part.type(), Set.of(), Set.of(column), Set.of(), false));
            fields.add(input.outputs().indexOf(column));
            sources.add(new KeyExpression(new Expr.Parameter(fields.size(), types.base(column.type())), type, false));
        }
        return Optional.of(new DividedInput(
                new Partitioning(pin.placement(), key),
                new Division(fields, new ShardSelector.ByKey(pin.placement(), sources))));
    }

    Locality locality(List<ShardId> hosts) {
        return new Locality(hosts, new ShardSelector.Fixed(rows.placement().shards()), rows, null, true);
    }
}
