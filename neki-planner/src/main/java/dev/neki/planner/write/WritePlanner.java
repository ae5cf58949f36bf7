package dev.neki.planner.write;

import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.planner.read.PlanContext;
import dev.neki.planner.route.BackToView;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.route.Selectors;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Plans a statement that writes: as a route if the shards can run it whole, and otherwise in stages. */
public final class WritePlanner {
    private final WriteContext context;

    public WritePlanner(PlanContext context) {
        this(new WriteContext(context));
    }

    private WritePlanner(WriteContext context) {
        this.context = context;
    }

    /**
     * Plans a statement that has a {@link Modification} as its body or in its WITH clause.
     *
     * @param text the client's SQL, which is sent as it is when nothing in it needs the router; null for
     *     a statement that a rule has made
     */
    public Plan plan(BoundStatement statement, @Nullable String text) {
        WriteLevels levels = new WriteLevels(context, WriteOrder.of(statement.root()));
        WriteLevel level = levels.forced().orHigher(levels.ofStoredCode()).orHigher(levels.ofKeysAcrossShards());
        return level == WriteLevel.BATCHED ? atOwnLevel(statement, text) : at(level, statement, text);
    }

    /** Plans the statement anew at a higher level, or at the one that its functions then need. */
    private Plan at(WriteLevel wanted, BoundStatement statement, @Nullable String text) {
        WriteLevel level =
                new WriteLevels(context, WriteOrder.of(fillDefaults(statement.root(), true))).ofFunctions(wanted);
        WriteContext higher = context.at(level, statement);
        Plan plan = new WritePlanner(higher).atOwnLevel(statement, text);
        if (plan instanceof RoutePlan routed && routed.fallback() instanceof TriggeredWrite) {
            return routed.fallback();
        }
        return plan instanceof TriggeredWrite ? plan : new DivertedTriggers(higher, statement.root()).around(plan);
    }

    private Plan atOwnLevel(BoundStatement statement, @Nullable String text) {
        Rel root = statement.root();
        ShardId authoritative = context.placements().topology().authoritativeShard();
        WriteTrees.find(root, Modification.class).forEach(write -> new Triggers(context, write).check(true));
        if (!context.isRowByRow()
                && Trees.scans(root).stream()
                        .allMatch(scan -> !scan.isForeign()
                                && context.target(scan).placement().shards().equals(List.of(authoritative)))) {
            Rel withDefaults = fillDefaults(root, true);
            if (context.runsOnEach(context.boundFootprints().ofTree(withDefaults), List.of(authoritative))) {
                return onAuthoritativeShard(statement, text, authoritative, withDefaults);
            }
        }
        return distributed(QualifyCtids.qualify(context, statement), text);
    }

    /**
     * Plans a write that uses only tables of the authoritative shard. That shard can run it whole, and calls {@code
     * nextval} for defaults itself. The router still takes over sequence calls that are written in the statement,
     * because it keeps the session's {@code currval}, and with several shards it caches blocks of values. It also takes
     * over if it must supply the time and cannot do so in one route.
     */
    private Plan onAuthoritativeShard(
            BoundStatement statement, @Nullable String text, ShardId shard, Rel withDefaults) {
        Rel root = statement.root();
        Effects effects = context.effects(root)
                .and(context.effects(withDefaults).maintenance())
                .and(onSessionOfDefaults(root));
        boolean needsRouter = WriteTrees.find(root, Scalar.Call.class).stream()
                .anyMatch(call ->
                        RouterCalls.usesSequence(call) && !call.function().is("nextval"));
        if (needsRouter || RouterCalls.readsSession(withDefaults)) {
            return distributed(statement, text);
        }
        boolean routerCallsNextval = WriteTrees.usesSequence(root)
                && !effects.callsSequencesOnShard()
                && context.placements().topology().shards().size() > 1;
        if (routerCallsNextval || (context.sharesTime() && !canRoute(statement, text, fillDefaults(root, false)))) {
            try {
                return distributed(statement, text);
            } catch (RefusalException onlyTheShardCan) {
                return onShard(statement, text, shard, effects);
            }
        }
        return onShard(statement, text, shard, effects);
    }

    /** Returns what the defaults that a shard computes by itself may leave on its connection. */
    private Effects onSessionOfDefaults(Rel root) {
        return WriteTrees.find(root, Modification.class).stream()
                .flatMap(write -> context.target(write.target()).relation().columns().stream())
                .map(context.footprints()::ofDefault)
                .reduce(Footprint.NONE, Footprint::and)
                .onSession();
    }

    private Plan onShard(BoundStatement statement, @Nullable String text, ShardId shard, Effects effects) {
        Rel root = statement.root();
        Rel timed = fillDefaults(root, false);
        ShardSelector home = ShardSelector.of(shard);
        Effects all = effects.needing(context.effects(timed).needs())
                .needing(
                        WriteTrees.usesSequence(fillDefaults(root, true))
                                ? Set.of(Requirement.SEQUENCE_CALLS_ON_SHARD)
                                : Set.of());
        if (text == null) {
            return canRoute(statement, null, timed)
                    ? new RoutePlan(route(statement, timed, null, home), all)
                    : distributed(statement, null);
        }
        return new RoutePlan(
                context.sharesTime() && canRoute(statement, text, timed)
                        ? route(statement, timed, text, home)
                        : Route.verbatim(text, home),
                all);
    }

    /** Plans a route if the shards can run the write as it is, and stages otherwise. */
    private Plan distributed(BoundStatement statement, @Nullable String text) {
        List<Modification> writes = WriteTrees.find(statement.root(), Modification.class);
        writes.forEach(write -> new WriteChecks(context, context.target(write.target())).check(write));
        Rel root = TranslateTableOids.apply(context, fillDefaults(statement.root(), true));
        Effects effects = context.effects(root).and(onSessionOfDefaults(root));
        Rel body = root instanceof Rel.With with ? with.body() : root;
        Pushdown.Reach reach = body instanceof Modification write
                        && writes.size() == 1
                        && context.forced() != PlanOptions.ForcedWrite.STAGES
                        && !context.isRowByRow()
                        && canRoute(statement, text, root)
                ? new Pushdown(
                                context,
                                context.target(write.target()),
                                root instanceof Rel.With with ? with.ctes() : List.of())
                        .of(write)
                        .orElse(null)
                : null;
        WriteLevels levels = new WriteLevels(context, WriteOrder.of(root));
        Supplier<Plan> staged = () -> staged(statement, text, root, effects);
        if (reach == null) {
            return staged.get();
        }
        Route route = route(statement, root, text, reach.shards());
        if (reach.onlyIfOne()) {
            Plan fallback = fallback(staged, effects);
            // Only a whole statement can hold a snapshot.
            return fallback.effects().needs().contains(Requirement.HELD_SNAPSHOT)
                    ? fallback
                    : new RoutePlan(route, fallback, effects);
        }
        WriteLevel spread = levels.ofSeveralShards();
        if (spread == context.level() || reach.shards().candidates().size() == 1) {
            return new RoutePlan(route, effects);
        }
        return Selectors.isStatic(reach.shards())
                        && reach.shards().select(Arguments.NONE).size() > 1
                ? at(spread, statement, text)
                : new RoutePlan(route, fallback(() -> at(spread, statement, text), effects), effects);
    }

    private Plan staged(BoundStatement statement, @Nullable String text, Rel root, Effects effects) {
        WithParts parts = WithParts.of(context, context.gated(root));
        WriteLevel level = parts.streamed().isEmpty()
                ? new WriteLevels(context, WriteOrder.of(parts.root())).ofStages()
                : WriteLevel.ROW_BY_ROW;
        return level == context.level()
                ? new StagePlanner(context, parts).plan(statement, effects)
                : at(level, statement, text);
    }

    /** Returns the plan for parameters that select several shards. A refusal is put off until that happens. */
    private static Plan fallback(Supplier<Plan> planning, Effects effects) {
        try {
            return planning.get();
        } catch (RefusalException refusal) {
            return StagedWrite.refusing(refusal, effects);
        }
    }

    /**
     * Whether one route can run the write. A write through a view must name the view, since one to the table
     * would skip the view's check option and rights.
     */
    private boolean canRoute(BoundStatement statement, @Nullable String text, Rel root) {
        return WriteTrees.find(root, Modification.class).stream()
                        .allMatch(write -> write.returning().view() == null
                                || BackToView.of(write).isPresent())
                || (text != null && isUnchanged(statement, root));
    }

    private boolean isUnchanged(BoundStatement statement, Rel root) {
        return root.equals(statement.root()) && !RouterCalls.readsClock(root) && !RouterCalls.readsSession(root);
    }

    private Route route(BoundStatement statement, Rel root, @Nullable String text, ShardSelector shards) {
        return text != null && isUnchanged(statement, root)
                ? Route.verbatim(text, shards)
                : context.route(root, statement.outputs(), statement.names(), shards);
    }

    private Rel fillDefaults(Rel root, boolean sequences) {
        return WriteTrees.replace(
                root,
                rel -> rel instanceof Modification write
                        ? Optional.of(new Defaults(context, context.target(write.target()), sequences).fill(write))
                        : Optional.empty());
    }
}
