package dev.neki.planner;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.read.ForeignRules;
import dev.neki.planner.read.KeyedCall;
import dev.neki.planner.read.PlanContext;
import dev.neki.planner.read.ReadPlanner;
import dev.neki.planner.read.ShardLocalValues;
import dev.neki.planner.read.WholeStatement;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.PlanningOnShards;
import dev.neki.planner.write.RulePlanner;
import dev.neki.planner.write.WritePlanner;
import java.util.Optional;

/** Takes a query or a write through the stages of planning: binding, rules, inlining, and then the planner of reads or of writes. */
record DmlPlanner(Placements placements, Footprints footprints, Binder binder, PlanOptions options) {
    /** @param text the statement as the client wrote it, which the shards get where nothing has to change */
    Plan plan(Statement statement, String text) {
        WholeStatement whole =
                new WholeStatement(statement, options.parameterTypes(), placements, footprints, binder.searchPath());
        if (!options.forceInterpreter() && whole.needsNoPlan(options.sharesTime(placements.topology()))) {
            return onAuthoritativeShard(text, whole);
        }
        BoundStatement bound;
        boolean sendsInlined;
        try {
            BoundStatement written = binder.bind(statement, options.parameterTypes());
            PlanningOnShards onShards = new PlanningOnShards(placements, footprints, options.role());
            onShards.check(written.root());
            Optional<Plan> byRules = whole.modifies()
                    ? new RulePlanner(placements, footprints, binder, options).plan(written)
                    : Optional.empty();
            if (byRules.isPresent()) {
                return byRules.get();
            }
            bound = inlineFunctions(written, whole);
            onShards.checkTables(bound.root());
            sendsInlined = onShards.needsInlining(written.root(), bound.root());
        } catch (BindException unbound) {
            if (whole.isConfined()) {
                return onAuthoritativeShard(text, whole);
            }
            throw unbound;
        }
        ForeignRules.check(bound.root(), placements.catalog());
        PlanContext context = new PlanContext(placements, footprints, options, bound);
        Plan plan = whole.modifies()
                ? new WritePlanner(context).plan(bound, text)
                : planQuery(context, statement, bound, text);
        if (plan instanceof RoutePlan routed
                && routed.route().verbatim()
                && (sendsInlined
                        || whole.namesViewMissingOn(routed.route().shards().candidates()))) {
            Route inlined = context.route(
                    bound.root(), bound.outputs(), bound.names(), routed.route().shards());
            plan = new RoutePlan(inlined, routed.fallback(), routed.effects());
        }
        return new ShardLocalValues(context).checked(plan);
    }

    /**
     * Inlines the functions that a shard could not run by itself. In a statement that writes, a volatile function stays a call: it sees
     * what has been written so far, and a subquery does not.
     */
    private BoundStatement inlineFunctions(BoundStatement written, WholeStatement whole) {
        boolean writes = whole.modifies()
                || new BoundFootprints(placements.catalog(), footprints)
                        .ofTree(written.root())
                        .mayWrite();
        return binder.inline(
                written,
                function -> footprints.of(function).obstacle(placements).isPresent()
                        && !footprints.of(function).has(Footprint.Trait.EVENT_OBJECTS)
                        && !(writes && function.volatility() == Volatility.VOLATILE));
    }

    private static Plan planQuery(PlanContext context, Statement statement, BoundStatement bound, String text) {
        Plan general;
        try {
            general = new ReadPlanner(context).plan(bound, text);
        } catch (RefusalException refusal) {
            return new KeyedCall(context)
                    .plan(statement, bound, text, effects -> StagedWrite.refusing(refusal, effects))
                    .orElseThrow(() -> refusal);
        }
        return general.effects().needs().contains(Requirement.ROUTINE_CALLS)
                        && !context.options().forceInterpreter()
                ? new KeyedCall(context)
                        .plan(statement, bound, text, effects -> general)
                        .orElse(general)
                : general;
    }

    private Plan onAuthoritativeShard(String text, WholeStatement whole) {
        ShardSelector shard = ShardSelector.of(placements.topology().authoritativeShard());
        return new RoutePlan(Route.verbatim(text, shard), whole.effects());
    }
}
