package dev.neki.planner.plan.write;

import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.WritePlan;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A write whose rules the router applies. The statements that they make run one after another, each to its end and with
 * effects of its own.
 *
 * @param answering the place of the statement whose rows and command tag the client gets, or -1 for none
 * @param emptyTag the command tag if there is none
 * @param locks what must not change between two statements that read it. In Postgres they share one snapshot
 * @param onReplica what runs instead under {@code session_replication_role = replica}; null in that plan itself
 */
public record RewrittenWrite(
        List<Part> parts,
        int answering,
        String emptyTag,
        List<TableLock> locks,
        @Nullable Plan onReplica,
        Effects effects)
        implements WritePlan {
    public RewrittenWrite {
        parts = List.copyOf(parts);
        locks = List.copyOf(locks);
    }

    /**
     * One statement.
     *
     * @param applied the rules of its relation that the shards must leave out; null if there are none
     */
    public record Part(Plan plan, @Nullable AppliedRules applied) {}

    /** The rules of one relation for one kind of statement. */
    public record AppliedRules(Relation relation, Rule.Event event) {}

    /**
     * A table to lock against other writers, unless the transaction has one snapshot.
     *
     * @param allowed whether the role may lock it
     */
    public record TableLock(Relation table, List<ShardId> shards, boolean allowed) {}

    @Override
    public Explanation explanation() {
        Explanation node = new Explanation(
                "Rules in Router",
                Map.of(),
                parts.stream().map(part -> part.plan().explanation()).toList());
        return locks.isEmpty()
                ? node
                : node.with(
                        "Locks", locks.stream().map(lock -> lock.table().name()).collect(Collectors.joining(", ")));
    }

    @Override
    public List<Route> routes() {
        return parts.stream()
                .flatMap(part -> part.plan() instanceof RoutePlan routed
                        ? Stream.of(routed.route())
                        : part.plan() instanceof WritePlan write ? write.routes().stream() : Stream.empty())
                .toList();
    }

    @Override
    public List<Operator> sources() {
        return writes().flatMap(write -> write.sources().stream()).toList();
    }

    @Override
    public boolean placesSeveralRows() {
        return writes().anyMatch(WritePlan::placesSeveralRows);
    }

    private Stream<WritePlan> writes() {
        return parts.stream()
                .map(Part::plan)
                .filter(WritePlan.class::isInstance)
                .map(WritePlan.class::cast);
    }
}
