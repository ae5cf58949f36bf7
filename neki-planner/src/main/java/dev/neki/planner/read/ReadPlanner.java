package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.cost.Costs;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.planner.rewrite.Distribute;
import dev.neki.planner.rewrite.EquateShardKeys;
import dev.neki.planner.rewrite.ExpandAggregates;
import dev.neki.planner.rewrite.ExpandOperatorUses;
import dev.neki.planner.rewrite.ExtractRoutineCalls;
import dev.neki.planner.rewrite.GateEmptyResults;
import dev.neki.planner.rewrite.LockRowsInOrder;
import dev.neki.planner.rewrite.PushFilters;
import dev.neki.planner.rewrite.SideQueries;
import dev.neki.planner.rewrite.SplitRowsFrom;
import dev.neki.planner.rewrite.Streams;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.route.InterpretedCalls;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.RouterCalls;
import dev.neki.planner.route.Selectors;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans the queries of one statement. */
public final class ReadPlanner {
    private final PlanContext context;
    private final Workspace workspace;
    private final Set<Requirement> routineNeeds = EnumSet.noneOf(Requirement.class);
    private final List<Rel> lowered = new ArrayList<>();
    private @Nullable Effects statementEffects;

    /** That of all that has been planned without streams. */
    private double cost;

    public ReadPlanner(PlanContext context) {
        this.context = context;
        this.workspace = context.workspace();
    }

    /** Plans a statement that only reads. */
    public Plan plan(BoundStatement statement, String text) {
        return interpreting(InterpretedCalls.Level.AS_NEEDED, () -> planQuery(statement, text));
    }

    private Plan planQuery(BoundStatement statement, String text) {
        Effects effects = statementEffects();
        SystemColumns system = new SystemColumns(context);
        Rel query = system.apply(simplify(statement.root()));
        InterpretedCalls calls = workspace.localities().interpreted();
        if (effects.changesSession()
                && calls.level() == InterpretedCalls.Level.AS_NEEDED
                && (!locality(query).isRoutable() || locality(query).isScattered())
                && calls.changeSettingsIn(query)) {
            workspace.localities().interpret(InterpretedCalls.Level.VOLATILE);
        }
        Locality locality = locality(query);
        if (locality.isRoutable()) {
            ShardSelector shards = workspace.localities().shardsOf(query);
            return new RoutePlan(
                    system.hasRewritten()
                            ? context.route(query, statement.outputs(), statement.names(), shards)
                            : whole(statement, text, shards, locality.isScattered()),
                    effects);
        }
        Operator root = named(bounded(operators(statement, system, query), statement), statement.names());
        Plan general = new OperatorPlan(
                root,
                context.parameterTypes(),
                routineNeeds.isEmpty() ? effects : effectsBesideRoutines().and(Effects.watching(effects.watched())),
                context.options().forceSpill());
        ShardSelector single = singleShard(locality);
        return single == null || system.hasRewritten()
                ? general
                : new RoutePlan(whole(statement, text, single, false), general, effects);
    }

    private Operator operators(BoundStatement statement, SystemColumns system, Rel simplified) {
        Rel gated = new GateEmptyResults(workspace).apply(statement.root());
        return distributed(
                gated.equals(statement.root()) ? simplified : system.apply(simplify(gated)), statement.outputs());
    }

    /** Gives a plan a second way, if it has a stream or could have one. */
    private Operator bounded(Operator root, BoundStatement statement) {
        boolean streams = workspace.streams().largestDriver() > 0;
        if (!(streams ? holdsSnapshot() : workspace.streams().hasPassedOver())
                || !statementEffects().onlyReads()
                || !callsNoRoutines()
                || Trees.volatility(statement.root()) == Volatility.VOLATILE
                || Trees.readsForeignTable(statement.root())) {
            return root;
        }
        BoundedStreams ways = new BoundedStreams(workspace, choice -> planAnew(statement, choice));
        Optional<Operator> both = streams ? ways.bounding(root) : ways.trying();
        if (both.isPresent() && !holdsSnapshot()) {
            routineNeeds.add(Requirement.HELD_SNAPSHOT);
        }
        return both.orElse(root);
    }

    /** What one planning notes about a subtree does not hold in another, so this has a workspace of its own. */
    private Optional<BoundedStreams.Way> planAnew(BoundStatement statement, Streams.Choice choice) {
        ReadPlanner other = new ReadPlanner(
                new PlanContext(context.placements(), workspace.footprints(), context.options(), statement));
        other.routineNeeds.add(Requirement.HELD_SNAPSHOT);
        other.workspace.streams().choose(choice);
        SystemColumns system = new SystemColumns(other.context);
        try {
            Operator root = other.interpreting(
                    InterpretedCalls.Level.AS_NEEDED,
                    () -> other.operators(statement, system, system.apply(other.simplify(statement.root()))));
            return other.callsNoRoutines() ? Optional.of(new BoundedStreams.Way(root, other.cost)) : Optional.empty();
        } catch (RefusalException notThisWay) {
            return Optional.empty();
        }
    }

    private boolean callsNoRoutines() {
        return EnumSet.of(Requirement.HELD_SNAPSHOT).containsAll(routineNeeds);
    }

    /** Returns the query with its filters pushed down, which may show that it needs fewer shards. */
    public Rel simplify(Rel query) {
        return new PushFilters(workspace).apply(new EquateShardKeys(workspace, context.placements()).apply(query));
    }

    /** Returns where a query can run as it is. */
    public Locality locality(Rel query) {
        return workspace.localities().of(query);
    }

    /** Returns what a query or a write may do besides returning rows. */
    public Effects effects(Rel rel) {
        return new EffectFinder(context.placements(), workspace.footprints())
                .of(rel)
                .and(Effects.watching(new MovableRows(context, this).of(rel)));
    }

    /** Plans a query whose fields are exactly {@code outputs}. An input leaf becomes a {@link Step.Supplied}. */
    public Operator operator(Rel query, List<Column> outputs) {
        return distributed(simplify(new GateEmptyResults(workspace).apply(query)), outputs);
    }

    /**
     * Does the same, and has the router run the functions that no shard can, or more. Each is called when the row that needs it
     * is read, and no row is read ahead of a volatile one. The plan must then have {@link #routineNeeds} among its effects.
     */
    public Operator operator(Rel query, List<Column> outputs, InterpretedCalls.Level level) {
        return interpreting(level, () -> operator(query, outputs));
    }

    /** Returns what the calls that the router runs need of the executor, in all the queries that have been planned so far. */
    public Set<Requirement> routineNeeds() {
        return Set.copyOf(routineNeeds);
    }

    private <T> T interpreting(InterpretedCalls.Level level, Supplier<T> planning) {
        workspace.localities().interpret(context.options().forceInterpreter() ? InterpretedCalls.Level.ALL : level);
        try {
            return planning.get();
        } finally {
            workspace.localities().interpret(InterpretedCalls.Level.NONE);
        }
    }

    /** The statements of a function that the router runs have their own effects, so only those of the rest count. */
    public Effects effectsBesideRoutines() {
        EffectFinder finder = new EffectFinder(context.placements(), workspace.footprints());
        return lowered.stream()
                .map(finder::of)
                .reduce(Effects.NONE, Effects::and)
                .needing(routineNeeds);
    }

    private Operator distributed(Rel query, List<Column> outputs) {
        OwnersRights rights = new OwnersRights(context);
        Rel opened = withPlainCalls(rights.open(query, outputs));
        InterpretedCalls interpreted = workspace.localities().interpreted();
        if (interpreted.level() == InterpretedCalls.Level.AS_NEEDED && interpreted.mayWriteIn(opened)) {
            // A shard would call a volatile function for all of its rows before the router has called the other for the
            // first.
            workspace.localities().interpret(InterpretedCalls.Level.VOLATILE);
        }
        Effects own = new EffectFinder(context.placements(), workspace.footprints()).of(query);
        boolean locks = own.locksRows();
        // Only a caller that lets the router run functions passes on what the plan needs of the executor.
        boolean mayHoldSnapshot = interpreted.level() != InterpretedCalls.Level.NONE
                && !own.writes()
                && !context.options().forceFinish();
        workspace
                .sideQueries()
                .startQuery(
                        mayHoldSnapshot,
                        !locks && !statementEffects().writes(),
                        workspace.localities().interpreted().occurIn(opened));
        BiFunction<Rel, List<Column>, Operator> lowering = (tree, columns) -> lower(tree, columns, locks);
        BiFunction<Rel, List<Column>, Operator> planning =
                (tree, columns) -> new ExtractRoutineCalls(workspace, lowering, routineNeeds).plan(tree, columns);
        Operator root =
                planning.apply(locks ? new LockRowsInOrder(workspace, planning).apply(opened) : opened, outputs);
        // The outermost runs first, and Postgres checks a table before those that its policies read.
        for (Route check : List.copyOf(rights.checks()).reversed()) {
            Operator source = new Operator(
                    new Step.Fetch(check, List.of(), List.of(), null), List.of(new Field("checked", Oid.BOOL)), 0);
            int unread = workspace.sideQueries().parameter(SqlType.BOOLEAN).number();
            root = new Operator(new Step.Let(unread, source, root), root.fields(), root.rows());
        }
        return root;
    }

    /** Shows each function that the router runs as a call that {@link ExtractRoutineCalls} can take out. */
    private Rel withPlainCalls(Rel query) {
        if (workspace.localities().interpreted().level() == InterpretedCalls.Level.NONE) {
            return query;
        }
        Rel split = new SplitRowsFrom(workspace).apply(query);
        return new ExpandAggregates(workspace, () -> statementEffects().writes())
                .apply(new ExpandOperatorUses(workspace).apply(split));
    }

    private Operator lower(Rel query, List<Column> outputs, boolean locks) {
        // A read that locks rows does without a held snapshot, since it follows them to their latest versions anyway,
        // and must look up few so as to lock few.
        boolean holdsSnapshot = holdsSnapshot();
        workspace.sideQueries().bindEarly(!holdsSnapshot && !locks);
        lowered.add(query);

        Rel tree = new Distribute(workspace).apply(query);
        if (workspace.sideQueries().runsBatches() && !holdsSnapshot) {
            routineNeeds.add(Requirement.HELD_SNAPSHOT);
        }
        List<SideQueries.Value> values = workspace.sideQueries().takeValues();
        if (workspace.streams().choice() == Streams.Choice.NONE) {
            cost += new Costs(workspace.estimates(), workspace.localities()).fetch(tree);
        }
        Lowering lowering = new Lowering(context);
        Operator root = lowering.query(tree, outputs);
        for (SideQueries.Value value : values.reversed()) {
            Operator source = lowering.query(value.query(), List.of(value.column()));
            root = new Operator(new Step.Let(value.parameter().number(), source, root), root.fields(), root.rows());
        }
        workspace.sideQueries().bindEarly(false);
        return root;
    }

    /** A read that is a whole transaction holds one snapshot on the shards at no cost. */
    private boolean holdsSnapshot() {
        return routineNeeds.contains(Requirement.HELD_SNAPSHOT)
                || (!context.options().inTransaction() && !statementEffects().writes() && routineNeeds.isEmpty());
    }

    private Effects statementEffects() {
        if (statementEffects == null) {
            statementEffects = effects(context.root());
        }
        return statementEffects;
    }

    /** Returns the route of the whole statement: the client's text, unless a shard's clock would be the wrong one. */
    private Route whole(BoundStatement statement, String text, ShardSelector shards, boolean scattered) {
        boolean sharesTime =
                scattered || context.options().sharesTime(context.placements().topology());
        return (sharesTime && RouterCalls.readsClock(statement.root())) || RouterCalls.readsSession(statement.root())
                ? context.route(statement.root(), statement.outputs(), statement.names(), shards)
                : Route.verbatim(text, shards);
    }

    /** Returns a selector that picks one shard for those arguments for which one shard has all that the query reads. */
    private static @Nullable ShardSelector singleShard(Locality locality) {
        ShardSelector reach = locality.reach();
        if (reach == null || locality.hosts().isEmpty()) {
            return null;
        }
        ShardSelector shards = locality.hosts().containsAll(reach.candidates())
                ? reach
                : Selectors.union(
                        List.of(reach, ShardSelector.of(locality.hosts().getFirst())));
        return Selectors.isStatic(shards) ? null : shards;
    }

    private static Operator named(Operator root, List<String> names) {
        List<Field> fields = IntStream.range(0, names.size())
                .mapToObj(index ->
                        new Field(names.get(index), root.fields().get(index).type()))
                .toList();
        return new Operator(root.step(), fields, root.rows(), root.notPushed());
    }
}
