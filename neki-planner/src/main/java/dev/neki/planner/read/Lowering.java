package dev.neki.planner.read;

import dev.neki.eval.aggregate.AggregateCall;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.operator.SortKey;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.plan.Division;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.planner.rewrite.Distribute;
import dev.neki.planner.rewrite.ExtractSequenceCalls;
import dev.neki.planner.rewrite.PruneColumns;
import dev.neki.planner.rewrite.RowWise;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.route.Locality;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.translate.Translator;
import dev.neki.planner.translate.WindowCalls;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a rewritten query into operators, top-down: each node becomes a route, one of the router's, or level 3. */
final class Lowering {
    private final PlanContext context;
    private final Workspace workspace;
    private final Translator translator;
    private final Obstacles obstacles;
    private final boolean looksUp;
    private final boolean adapts;

    Lowering(PlanContext context) {
        this(context, true, true);
    }

    private Lowering(PlanContext context, boolean looksUp, boolean adapts) {
        this.adapts = adapts;
        this.looksUp = looksUp;
        this.context = context;
        this.workspace = context.workspace();
        this.translator = workspace.translator();
        this.obstacles = new Obstacles(workspace);
    }

    /** Returns a lowering that makes no batched joins. */
    Lowering withoutLookups() {
        return new Lowering(context, false, false);
    }

    /** Returns a lowering that plans each join in one way only, for a subtree that is itself a second way. */
    Lowering withoutAdapting() {
        return new Lowering(context, looksUp, false);
    }

    boolean adapts() {
        return adapts;
    }

    boolean looksUp() {
        return looksUp;
    }

    /** Completes the rewrites of a query, and returns an operator whose fields are exactly {@code outputs}. */
    Operator query(Rel query, List<Column> outputs) {
        return exactly(new Distribute(workspace).complete(query, outputs), outputs);
    }

    /** Returns an operator that has the needed ones of the subtree's outputs, and perhaps others. */
    Lowered lower(Rel rel, Collection<Column> needed) {
        return lowerTo(rel, rel.outputs().stream().filter(needed::contains).toList());
    }

    /** Makes the operator of a step that stands for a node. */
    Lowered node(Rel rel, Step step, List<Column> layout) {
        List<Field> fields = layout.stream()
                .map(column -> new Field(column.name(), translator.types().base(column.type())))
                .toList();
        return new Lowered(
                new Operator(
                        step,
                        fields,
                        workspace.estimates().rows(rel),
                        step instanceof Step.Fetch || step instanceof Step.Project
                                ? null
                                : obstacles.notPushed(rel).orElse(null)),
                layout);
    }

    private Lowered lowerTo(Rel rel, List<Column> columns) {
        if (rel instanceof Rel.Values values && translator.rows(values).isPresent()) {
            return node(rel, new Step.Values(translator.rows(values).orElseThrow()), values.outputs());
        }
        if (rel instanceof Rel.Input input) {
            return new Lowered(source(input, Map.of()), input.outputs());
        }
        ForeignLowering foreign = new ForeignLowering(workspace);
        if (foreign.takes(rel)) {
            return node(rel, foreign.step(rel, columns), columns);
        }
        Locality locality = workspace.localities().of(rel);
        if (locality.isRoutable() && !isComputedWithoutShards(rel)) {
            return fetch(rel, columns, workspace.localities().shardsOf(rel), List.of());
        }
        Optional<String> obstacle = obstacles.of(rel);
        if (obstacle.isPresent()) {
            return finish(rel, columns, obstacle.get());
        }
        Set<Column> below = PruneColumns.neededBelow(rel, columns);
        return switch (rel) {
            case Rel.Join join -> new JoinLowering(workspace, this).lower(join, below);
            case Rel.SetOperation operation -> setOperation(operation);
            case Rel.Sort sort -> sort(sort, below);
            case Rel.Limit limit -> limit(limit, below);
            case Rel.Distinct distinct -> distinct(distinct, below);
            case Rel.Aggregate aggregate -> aggregate(aggregate, lower(aggregate.input(), below));
            case Rel.Window window -> window(WindowCalls.stacked(window), columns);
            case Rel.Project project -> project(project, columns);
            case RouterRel.Apply apply -> apply(apply, lower(apply.input(), below));
            case RouterRel.BatchedApply apply -> batchedApply(apply, lower(apply.left(), below), columns);
            case RouterRel.GroupByGroup groups -> groupByGroup(groups, columns);
            case RouterRel.GroupLimit limit -> groupLimit(limit, lower(limit.input(), below));
            case Rel.Filter filter -> {
                Lowered input = lower(filter.input(), below);
                Expr condition = translator.translate(filter.condition(), input.layout());
                yield node(rel, new Step.Filter(input.operator(), condition), input.layout());
            }
            default -> throw new IllegalArgumentException("the router has no operator for " + rel);
        };
    }

    /** Whether the subtree only computes over rows that the router already has, so that a request would be wasted. */
    private boolean isComputedWithoutShards(Rel rel) {
        if (rel instanceof Rel.Values values) {
            return translator.rows(values).isPresent();
        }
        boolean computes = rel instanceof Rel.Project || rel instanceof Rel.Filter;
        return rel instanceof Rel.Input
                || (computes
                        && rel.scalars().stream().allMatch(translator::canEvaluate)
                        && rel.inputs().stream().allMatch(this::isComputedWithoutShards));
    }

    /** Returns an operator whose fields are these of the subtree's outputs. */
    Operator exactly(Rel rel, List<Column> columns) {
        return narrowed(rel, lowerTo(rel, columns.stream().distinct().toList()), columns)
                .operator();
    }

    /** Returns the operator of a subtree with only these of its fields. */
    Lowered narrowed(Rel rel, Lowered lowered, List<Column> columns) {
        return lowered.layout().equals(columns) ? lowered : node(rel, projection(lowered, columns), columns);
    }

    /** Returns the step that computes the values, merged with the input's own if that only picks fields. */
    private Step projection(Lowered input, List<? extends Scalar> values) {
        List<Expr> computed = translate(values, input.layout());
        if (input.operator().step() instanceof Step.Project below
                && below.values().stream().allMatch(Expr.Field.class::isInstance)) {
            return new Step.Project(
                    below.input(),
                    computed.stream()
                            .map(value -> ExprTrees.mapFields(
                                    value, field -> below.values().get(field.index())))
                            .toList());
        }
        return new Step.Project(input.operator(), computed);
    }

    private Lowered fetch(Rel rel, List<Column> columns, ShardSelector shards, List<SortKey> order) {
        Route route = context.route(rel, columns, List.of(), shards);
        List<Rel.Input> inputs = PlanContext.inputs(rel);
        ShardSelector.ByGlobalKey located = inputs.size() == 1
                ? workspace.localities().located(inputs.getFirst()).orElse(null)
                : null;
        return node(
                rel, new Step.Fetch(route, sources(rel, Map.of()), order, null, divided(rel), located, null), columns);
    }

    private Lowered finish(Rel rel, List<Column> columns, String reason) {
        ShardId shard = context.placements().topology().authoritativeShard();
        Fragment fragment = new Fragment(context, obstacles, shard);
        Rel cut = fragment.cut(rel, columns);
        Route route = context.route(cut, columns, List.of(), ShardSelector.of(shard));
        Step.Fetch.Pieces pieces = RowWise.isChain(cut, Rel.Input.class::isInstance, workspace)
                ? new Step.Fetch.RowWise()
                : partitioned(cut, shard).or(() -> staged(cut, columns, route)).orElse(null);
        return node(
                rel,
                new Step.Fetch(route, sources(cut, fragment.sources()), List.of(), reason, divided(cut), null, pieces),
                columns);
    }

    /** Postgres cannot tell the size of rows in settings, so they must not be joined. The client can read settings, so they must not be hidden. */
    private Optional<Step.Fetch.Pieces> staged(Rel fragment, List<Column> columns, Route route) {
        Rel leaf = fragment;
        while (leaf instanceof Rel.Unary node) {
            leaf = node.input();
        }
        return PlanContext.inputs(fragment).equals(List.of(leaf))
                        && route.parameters().stream().anyMatch(RouteParameter.InputColumn.class::isInstance)
                        && !workspace.localities().readsTables(fragment)
                        && !workspace.sideQueries().conceals()
                ? Optional.of(new Step.Fetch.Staged(context.stagedRoute(fragment, columns, route.shards())))
                : Optional.empty();
    }

    private Optional<Step.Fetch.Pieces> partitioned(Rel fragment, ShardId first) {
        List<ShardId> shards = Stream.concat(Stream.of(first), workspace.localities().of(fragment).wholeOn().stream())
                .distinct()
                .toList();
        return new PieceKeys(workspace, Rel.Input.class::isInstance)
                .of(fragment)
                .filter(cuts -> Lists.of(cuts, PieceKeys.Cut::leaf).equals(PlanContext.inputs(fragment)))
                .map(cuts ->
                        Lists.of(cuts, cut -> translate(cut.keys(), cut.leaf().outputs())))
                .map(keys -> new Step.Fetch.Partitioned(keys, shards));
    }

    private Map<Integer, Division> divided(Rel route) {
        List<Rel.Input> inputs = PlanContext.inputs(route);
        Map<Integer, Division> divided = new HashMap<>();
        for (Rel.Input input : inputs) {
            workspace.localities().division(input).ifPresent(division -> divided.put(inputs.indexOf(input), division));
        }
        return Map.copyOf(divided);
    }

    private List<Operator> sources(Rel rel, Map<Rel.Input, Rel> cut) {
        return PlanContext.inputs(rel).stream().map(input -> source(input, cut)).toList();
    }

    private Operator source(Rel.Input input, Map<Rel.Input, Rel> cut) {
        Rel subtree = cut.get(input);
        if (subtree != null) {
            return exactly(subtree, input.outputs());
        }
        return workspace
                .sideQueries()
                .source(input)
                .map(query -> query(query, input.outputs()))
                .orElseGet(() -> node(input, new Step.Supplied(input.id()), input.outputs())
                        .operator());
    }

    private Lowered project(Rel.Project project, List<Column> columns) {
        Optional<Assignment> sequenceCall = ExtractSequenceCalls.callOf(project);
        if (sequenceCall.isPresent()) {
            Scalar.Call call = (Scalar.Call) sequenceCall.get().value();
            Lowered input = lower(project.input(), PruneColumns.neededBelow(project, columns));
            Step.SequenceCall.Function function =
                    Step.SequenceCall.Function.valueOf(call.function().name().toUpperCase(Locale.ROOT));
            List<Column> layout = new ArrayList<>(input.layout());
            layout.add(sequenceCall.get().column());
            return node(
                    project,
                    new Step.SequenceCall(
                            input.operator(),
                            function,
                            translate(call.arguments(), input.layout()),
                            ExtractSequenceCalls.namesOneSequence(project),
                            call.function().fillsIdentity()),
                    layout);
        }
        List<Scalar> values = new ArrayList<>();
        for (Column column : columns) {
            values.add(
                    project.assignments().get(project.outputs().indexOf(column)).value());
        }
        if (values.equals(columns)) {
            return lowerTo(project.input(), columns);
        }
        Lowered input = lower(project.input(), Trees.freeColumns(new Scalar.And(values)));
        return node(project, projection(input, values), columns);
    }

    private Lowered apply(RouterRel.Apply apply, Lowered input) {
        List<Step.Apply.Argument> arguments = apply.arguments().entrySet().stream()
                .map(each -> new Step.Apply.Argument(input.layout().indexOf(each.getValue()), each.getKey()))
                .toList();
        Integer condition = apply.condition() == null ? null : input.layout().indexOf(apply.condition());
        return node(
                apply,
                new Step.Apply(input.operator(), apply.right(), arguments, condition, apply.outer(), apply.once()),
                Lists.concat(input.layout(), apply.results()));
    }

    private Lowered batchedApply(RouterRel.BatchedApply apply, Lowered left, List<Column> needed) {
        List<Column> results =
                apply.right().outputs().stream().filter(needed::contains).toList();
        Operator right = exactly(apply.right(), Lists.concat(List.of(apply.number()), results));
        List<Step.SentField> arguments = sent(apply.arguments(), left.layout());
        Integer condition = apply.condition() == null ? null : left.layout().indexOf(apply.condition());
        return node(
                apply,
                new Step.BatchedApply(apply.kind(), left.operator(), right, arguments, apply.readers(), condition),
                Lists.concat(left.layout(), results));
    }

    private List<Step.SentField> sent(List<Column> columns, List<Column> layout) {
        SqlWriter writer = new SqlWriter(context.catalog());
        return Lists.of(columns, each -> new Step.SentField(layout.indexOf(each), writer.travelsAsText(each.type())));
    }

    private Lowered mergedOnPostgres(Rel.Sort sort, Lowered sorted) {
        List<Column> keys =
                sort.keys().stream().map(key -> (Column) key.value()).distinct().toList();
        Column input = workspace.ids().column("shard", SqlType.INTEGER);
        Rel.Input rows = new Rel.Input(workspace.ids().next(), Lists.concat(List.of(input), keys));
        Operator ranker = exactly(new Rel.Sort(rows, sort.keys()), List.of(input));
        return node(
                sort,
                new Step.RankedMerge(sorted.operator(), sent(keys, sorted.layout()), ranker, rows.id()),
                sorted.layout());
    }

    private Lowered groupByGroup(RouterRel.GroupByGroup groups, List<Column> columns) {
        List<Column> layout = groups.piece().outputs();
        Step step = new Step.GroupByGroup(
                exactly(groups.input(), layout),
                translate(groups.keys(), layout),
                exactly(groups.query(), columns),
                groups.piece().id());
        return node(groups, step, columns);
    }

    private Lowered groupLimit(RouterRel.GroupLimit limit, Lowered input) {
        List<Expr> keys = translate(limit.keys(), input.layout());
        return node(
                limit,
                new Step.GroupLimit(input.operator(), keys, bound(limit.count()), bound(limit.offset())),
                input.layout());
    }

    private Lowered sort(Rel.Sort sort, Set<Column> needed) {
        Locality rows = workspace.localities().of(sort.input());
        if (rows.isScattered()) {
            List<Column> columns =
                    sort.outputs().stream().filter(needed::contains).toList();
            Rel ordered = isSortedBy(sort.input(), sort) ? sort.input() : sort;
            return obstacles.mergesOnPostgres(sort)
                    ? mergedOnPostgres(sort, fetch(ordered, columns, rows.shards(), List.of()))
                    : fetch(ordered, columns, rows.shards(), order(sort, columns));
        }
        Lowered input = lower(sort.input(), needed);
        return node(sort, new Step.Sort(input.operator(), order(sort, input.layout())), input.layout());
    }

    private static boolean isSortedBy(Rel rel, Rel.Sort sort) {
        if (rel instanceof Rel.Limit || rel instanceof Rel.Lock) {
            return isSortedBy(rel.inputs().getFirst(), sort);
        }
        return rel instanceof Rel.Sort below && below.keys().equals(sort.keys());
    }

    private Lowered limit(Rel.Limit limit, Set<Column> needed) {
        Lowered input = lower(limit.input(), needed);
        Expr count = bound(limit.count());
        Expr offset = bound(limit.offset());
        Step step = input.operator().step() instanceof Step.Sort sort
                        && count != null
                        && limit.ties().isEmpty()
                ? new Step.TopN(sort.input(), sort.keys(), count, offset)
                : new Step.Limit(
                        ForeignLowering.limited(input.operator(), count, offset),
                        count,
                        offset,
                        order(new Rel.Sort(limit, limit.ties()), input.layout()));
        return node(limit, step, input.layout());
    }

    private @Nullable Expr bound(@Nullable Scalar bound) {
        return bound == null ? null : translator.translate(bound, List.of());
    }

    private Lowered distinct(Rel.Distinct distinct, Set<Column> needed) {
        boolean sorted = !distinct.order().isEmpty();
        Lowered input = lower(sorted ? new Rel.Sort(distinct.input(), distinct.order()) : distinct.input(), needed);
        List<Expr> keys = translate(distinct.keys(), input.layout());
        return node(distinct, new Step.Distinct(input.operator(), keys, sorted), input.layout());
    }

    private Lowered aggregate(Rel.Aggregate aggregate, Lowered input) {
        List<Expr> keys =
                translate(aggregate.keys().stream().map(Assignment::value).toList(), input.layout());
        List<AggregateCall> calls = aggregate.aggregates().stream()
                .map(call -> workspace.aggregates().translate(call, input.layout()))
                .toList();
        return node(aggregate, new Step.Aggregate(input.operator(), keys, calls), aggregate.outputs());
    }

    private Lowered window(Rel.Window window, List<Column> needed) {
        WindowSpec over = WindowCalls.over(window.calls().getFirst());
        Rel.Sort sort = new Rel.Sort(window.input(), WindowCalls.sortKeys(over));
        Lowered input = lower(sort.keys().isEmpty() ? window.input() : sort, PruneColumns.neededBelow(window, needed));
        WindowCalls calls = new WindowCalls(translator, workspace.aggregates());
        Step step = new Step.Window(
                input.operator(),
                translate(over.partition(), input.layout()),
                translate(Lists.of(over.order(), key -> key.value()), input.layout()),
                Lists.of(
                        window.calls(),
                        call -> calls.translate(call, input.layout()).orElseThrow()));
        return node(window, step, Lists.concat(input.layout(), Assignment.columns(window.calls())));
    }

    private Lowered setOperation(Rel.SetOperation operation) {
        List<Column> columns = operation.outputs();
        List<Operator> branches = operation.branches().stream()
                .map(branch -> exactly(branch.input(), branch.columns()))
                .toList();
        if (operation.kind() == Rel.SetOperation.Kind.UNION) {
            Lowered all = node(operation, new Step.Concat(branches), columns);
            return operation.all()
                    ? all
                    : node(operation, new Step.Distinct(all.operator(), translate(columns, columns), false), columns);
        }
        boolean intersect = operation.kind() == Rel.SetOperation.Kind.INTERSECT;
        Operator result = branches.getFirst();
        for (Operator next : branches.subList(1, branches.size())) {
            result = node(operation, new Step.SetOperation(intersect, operation.all(), result, next), columns)
                    .operator();
        }
        return new Lowered(result, columns);
    }

    private List<Expr> translate(List<? extends Scalar> values, List<Column> layout) {
        return values.stream().map(value -> translator.translate(value, layout)).toList();
    }

    private List<SortKey> order(Rel.Sort sort, List<Column> layout) {
        return sort.keys().stream()
                .map(key -> new SortKey(translator.translate(key.value(), layout), key.descending(), key.nullsFirst()))
                .toList();
    }
}
