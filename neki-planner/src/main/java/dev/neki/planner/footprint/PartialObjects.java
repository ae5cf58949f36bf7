package dev.neki.planner.footprint;

import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.topology.ShardId;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the shards on which a view or a policy would see only a part of the rows that it depends on, under any search path. */
public record PartialObjects(Placements placements) {
    /**
     * Where a view or a policy sees only a part.
     *
     * @param source one of the tables that it reads; one of its own owner's if there is any
     */
    public record Gap(List<ShardId> shards, Relation source) {}

    /** Returns the gap of a view, on the shards where it has rows to show. */
    public Optional<Gap> ofView(Relation view) {
        Footprint code = AnyCaller.explore(placements, reach -> reach.tables().read(view, false));
        return gap(view, code, code.reads());
    }

    /** Returns the gap of a policy's USING or WITH CHECK. Rows with the shard key of the policy's row are at hand. */
    public Optional<Gap> ofPolicy(Relation table, @Nullable String condition) {
        Footprint code = AnyCaller.explore(placements, reach -> reach.tables().condition(table, condition, Set.of()));
        return gap(table, code, Set.of(table));
    }

    private Optional<Gap> gap(Relation holder, Footprint code, Set<Relation> shown) {
        List<ShardId> used = shown.stream()
                .flatMap(table -> placements.of(table).shards().stream())
                .distinct()
                .toList();
        List<ShardId> hosts = code.hosts(placements, used);
        List<ShardId> lacking =
                used.stream().filter(shard -> !hosts.contains(shard)).toList();
        return code.reads().stream()
                .filter(table -> !table.isTemporary())
                .min(Comparator.comparing((Relation table) -> !table.owner().equals(holder.owner()))
                        .thenComparingInt(Relation::oid))
                .filter(source -> code.has(Footprint.Trait.HIDDEN_READS)
                        && !lacking.isEmpty()
                        && placements.topology().shards().size() > 1)
                .map(source -> new Gap(lacking, source));
    }
}
