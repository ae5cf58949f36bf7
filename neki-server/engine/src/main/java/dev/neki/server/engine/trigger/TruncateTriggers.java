package dev.neki.server.engine.trigger;

import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.write.KeySchedule;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Runs the triggers of a TRUNCATE on all shards in the router, if any of them needs more than each shard has. */
public final class TruncateTriggers {
    private TruncateTriggers() {}

    /** Undoes the TRUNCATE that only tells which triggers fire. */
    private static final class Rehearsed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Rehearsed() {
            super(null, null, false, false);
        }
    }

    /** Whether the router can run a trigger of a TRUNCATE. */
    public static boolean canRun(Trigger trigger, Catalog catalog) {
        return TriggerPrologue.isIn(catalog.function(trigger.function()));
    }

    /** Runs work that sends the statement to the shards, between the triggers of the tables that it empties. */
    public static <T> T around(String sql, List<Relation> emptied, ExecutionContext context, Supplier<T> work) {
        Placements placements = context.schema().placements();
        List<ShardId> shards = placements.topology().shards();
        Footprints footprints = Names.of(context).footprints();
        if (emptied.stream().allMatch(table -> {
            Footprint code = footprints.ofWrite(table, Set.of(Footprints.Event.TRUNCATE));
            return code.hosts(placements, shards).equals(shards)
                    && (shards.size() == 1 || code.writes().isEmpty());
        })) {
            return work.get();
        }
        Set<Integer> reached = emptied.stream()
                .flatMap(table -> placements.catalog().withDescendants(table).stream())
                .map(Relation::oid)
                .collect(Collectors.toSet());
        TriggerQueue queue =
                new TriggerQueue(List.of(), reached, KeySchedule.USUAL, ConstraintMaintenance.NONE, context);
        ShardCall rehearsal = ShardCall.write(placements.topology().authoritativeShard(), sql, Bindings.NONE)
                .with(ShardCall.Trait.QUIET)
                .with(ShardCall.Trait.ONCE);
        List<TriggerEvent> events = new ArrayList<>();
        try {
            context.inSubtransaction(() -> {
                events.addAll(queue.write(rehearsal, Map.of()).events());
                throw new Rehearsed();
            });
        } catch (Rehearsed undone) {
            queue.add(events);
        }
        T result = work.get();
        queue.close();
        return result;
    }
}
