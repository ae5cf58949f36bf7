package dev.neki.planner.route;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.typing.KeyEqualities;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives the shards that can run one node: the {@linkplain Footprint#hosts hosts} of its footprint, where it may lock its rows. */
final class Hosts {
    private final Placements placements;
    private final Footprints footprints;
    private final BoundFootprints bound;
    private final List<ShardId> all;

    Hosts(Placements placements, Footprints footprints) {
        this.placements = placements;
        this.footprints = footprints;
        this.bound = new BoundFootprints(placements.catalog(), footprints);
        ShardId first = placements.topology().authoritativeShard();
        this.all = placements.topology().shards().stream()
                .sorted(Comparator.comparing(shard -> !shard.equals(first)))
                .toList();
    }

    static List<ShardId> among(List<ShardId> shards, List<ShardId> allowed) {
        return shards.equals(allowed)
                ? shards
                : shards.stream().filter(Set.copyOf(allowed)::contains).toList();
    }

    /** Returns every shard, the authoritative one first. */
    List<ShardId> all() {
        return all;
    }

    /** Takes how the rows of the node's only input are spread, if they are. */
    List<ShardId> of(Rel rel, @Nullable Partitioning rows) {
        List<ShardId> hosts = ofBuiltIns(rel);
        Footprint hidden = bound.of(rel);
        if (rows != null
                && !hidden.anywhere().isEmpty()
                && hidden.obstacle(placements).isPresent()) {
            hidden = bound.of(rel, call -> readsByKeyOf(rows, call));
            hosts = among(hosts, rows.placement().shards());
        }
        return hidden.equals(Footprint.NONE) ? hosts : hidden.hosts(placements, hosts);
    }

    /** Returns the shards that can run the node if the stored code that it sets off is left aside. */
    List<ShardId> ofBuiltIns(Rel rel) {
        List<ShardId> hosts = rel instanceof Rel.Lock lock ? locking(lock) : all;
        Footprint own = bound.ofBuiltIns(rel);
        return own.equals(Footprint.NONE) ? hosts : own.hosts(placements, hosts);
    }

    /** Whether a call, such as {@code balance(customers.id)}, only reads what lies on the shard of each of the rows. */
    private boolean readsByKeyOf(Partitioning rows, Scalar.Call call) {
        if (call.function().oid() == 0
                || call.function().isBuiltIn()
                || !call.notation().names().isEmpty()) {
            return false;
        }
        PgFunction function = placements.catalog().function(call.function().oid());
        Footprints.Keyed keyed = footprints.keyed(function).orElse(null);
        if (keyed == null
                || keyed.input() >= call.arguments().size()
                || footprints.of(function).mayWrite()) {
            return false;
        }
        TablePlacement table = placements.of(keyed.table());
        KeyEqualities equalities = new KeyEqualities(placements.catalog());
        Column argument = equalities.column(call.arguments().get(keyed.input()));
        // All text in the body takes the collation of the call.
        return argument != null
                && call.arguments().stream().map(Scalar::type).allMatch(equalities::isDeterministic)
                && table.placement() instanceof Placement.Sharded sharded
                && rows.key().size() == 1
                && rows.placement().colocatedWith(sharded)
                && rows.key()
                        .getFirst()
                        .type()
                        .hashesLike(table.key().getFirst().type())
                && (rows.key().getFirst().exact().contains(argument)
                        || rows.key().getFirst().padded().contains(argument));
    }

    /** Everyone who locks a row of a reference table must lock the same copy, or they would not exclude each other. */
    private List<ShardId> locking(Rel.Lock lock) {
        List<ShardId> hosts = all;
        for (Rel.Scan scan : Trees.lockedScans(lock)) {
            Placement placement = placements
                    .of(placements.catalog().relation(scan.table().oid()))
                    .placement();
            if (placement instanceof Placement.Reference) {
                hosts = among(hosts, List.of(placement.shards().getFirst()));
            }
        }
        return hosts;
    }
}
