package dev.neki.planner.rewrite;

import dev.neki.eval.aggregate.AggregateFunction;
import dev.neki.eval.aggregate.Partial;
import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects the partial aggregates of one grouping, and builds what combines them: in the router, or in SQL. */
final class PartialAggregates {
    /** The aggregates that combine their own results. */
    private static final Set<String> SELF_COMBINING =
            Set.of("sum", "min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or", "bit_xor");

    /** Grouping a row on its shard costs far less than moving and joining it, so it pays if it leaves at most this share. */
    private static final double WORTHWHILE_SHARE = 0.75;

    /** An {@link AggregateFold} collects its inputs in an array, which Postgres searches from the start for each element. */
    private static final int FOLDED_ROWS = 256;

    private final Workspace workspace;
    private final Rel rows;
    private final Expressions build;
    private final Map<Scalar, Assignment> partials = new LinkedHashMap<>();

    /** The states that a shard computes from each partial group's collected inputs. */
    private final List<Assignment> states = new ArrayList<>();

    /** Starts on the aggregates that each shard computes over its part of {@code rows}. */
    PartialAggregates(Workspace workspace, Rel rows) {
        this.rows = rows;
        this.workspace = workspace;
        this.build = workspace.expressions();
    }

    /** Whether SQL can combine partial results of the call into exactly its result. */
    private boolean combinesInSql(Scalar.AggregateCall call) {
        if (call.function().oid() == 0 || !call.order().isEmpty() || call.withinGroup()) {
            return false;
        }
        String name = call.function().name();
        return Catalog.isFixedOid(call.function().oid())
                ? SELF_COMBINING.contains(name)
                        || name.equals("count")
                        || (name.equals("avg") && call.type().oid() == Oid.NUMERIC)
                : declaresThatItCombinesItself(call) || foldOf(call).isPresent();
    }

    private Optional<AggregateFold> foldOf(Scalar.AggregateCall call) {
        return workspace.localities().of(rows).isScattered()
                ? AggregateFold.of(workspace, call, rows)
                : Optional.empty();
    }

    /** Whether the result is the state, and the aggregate applies its combine function to its inputs. An initial value would count once for each shard. */
    private boolean declaresThatItCombinesItself(Scalar.AggregateCall call) {
        PgFunction.Aggregate own =
                workspace.catalog().function(call.function().oid()).aggregate();
        return own != null
                && !call.function().isBuiltIn()
                && own.combineFunction() == own.transitionFunction()
                && own.finalFunction() == 0
                && own.initialValue() == null
                && workspace.catalog().function(own.combineFunction()).volatility() == Volatility.IMMUTABLE
                && call.arguments().size() == 1
                && call.arguments().getFirst().type().oid() == call.type().oid()
                && call.notation().equals(Arguments.POSITIONAL);
    }

    /** Returns how many rows fewer move if the shards group by columns that are then passed on; 0 if that is not valid or does not pay. */
    double saving(List<Column> keys) {
        double all = workspace.estimates().rows(rows);
        double groups = workspace.estimates().groupsOnShards(rows, keys);
        boolean valid = !keys.isEmpty()
                && keys.stream()
                        .map(Column::type)
                        .allMatch(workspace.translator().types()::isIdenticalIfEqual);
        return valid && groups <= WORTHWHILE_SHARE * all ? all - groups : 0;
    }

    /** Returns each shard's groups by those keys, with the partial aggregates so far. */
    Rel groupedBy(List<Assignment> keys) {
        if (states.isEmpty()) {
            return new Rel.Aggregate(rows, keys, List.of(), assignments());
        }
        Assignment place =
                workspace.ids().assign("place", build.rowNumber(Lists.of(keys, Assignment::value), List.of()));
        workspace.localities().markPartial(place.column());
        Assignment run = workspace.ids().assign("run", build.operator("/", place.column(), Bounds.of(FOLDED_ROWS)));
        return Rel.Project.adding(
                new Rel.Aggregate(
                        new Rel.Window(rows, List.of(place)),
                        Lists.concat(keys, List.of(run)),
                        List.of(),
                        assignments()),
                states);
    }

    /** Returns the partial aggregates so far, of which there is at least one to mark their node as partial. */
    private List<Assignment> assignments() {
        if (partials.isEmpty()) {
            add(build.call("count"));
        }
        return List.copyOf(partials.values());
    }

    /** Adds to {@code top} what combines the calls' partial results. Returns null if neither the router nor SQL can. */
    @Nullable
    Rel combine(Rel.Aggregate top, List<Assignment> calls) {
        List<Assignment> finals = new ArrayList<>(top.aggregates());
        boolean inRouter = top.groupingSets().isEmpty()
                && top.keys().stream().allMatch(key -> workspace.translator().canEquate(key.value()))
                && finals.stream().allMatch(workspace.aggregates()::canEvaluate)
                && calls.stream()
                        .allMatch(each ->
                                workspace.aggregates().function(call(each)).isPresent());
        if (inRouter) {
            calls.forEach(each -> finals.add(mergeInRouter(each.column(), call(each))));
            return new Rel.Aggregate(top.input(), top.keys(), List.of(), finals);
        }
        if (!calls.stream().allMatch(each -> combinesInSql(call(each)))
                || !top.outputs().stream()
                        .allMatch(column -> workspace.translator().types().canSend(column.type()))) {
            return null;
        }
        List<Assignment> results =
                new ArrayList<>(top.outputs().stream().map(Assignment::identity).toList());
        calls.forEach(each -> results.add(new Assignment(each.column(), combineInSql(call(each), finals))));
        return new Rel.Project(new Rel.Aggregate(top.input(), top.keys(), top.groupingSets(), finals), results);
    }

    private static Scalar.AggregateCall call(Assignment aggregate) {
        return (Scalar.AggregateCall) aggregate.value();
    }

    /** Gives the result of {@link #combine} its input. */
    static Rel over(Rel combined, Rel input) {
        return combined.mapInputs(old -> combined instanceof Rel.Aggregate ? input : over(old, input));
    }

    /** Returns the router's merge that gives {@code result}. */
    private Assignment mergeInRouter(Column result, Scalar.AggregateCall call) {
        AggregateFunction function = workspace.aggregates().function(call).orElseThrow();
        List<Scalar> arguments = new ArrayList<>();
        for (Partial partial : function.partials()) {
            arguments.add(partial(call, partial.aggregate(), operands(call.arguments(), partial.operand())));
        }
        workspace.aggregates().markMerge(result, function);
        workspace.localities().markMerged(result);
        return new Assignment(result, new Scalar.AggregateCall(call.function(), arguments, call.type()));
    }

    /** Returns the call's value as an expression over aggregates of partial results, which it adds to {@code finals}. */
    private Scalar combineInSql(Scalar.AggregateCall call, List<Assignment> finals) {
        String name = call.function().name();
        if (!Catalog.isFixedOid(call.function().oid()) && !declaresThatItCombinesItself(call)) {
            AggregateFold fold = foldOf(call).orElseThrow();
            states.add(workspace.ids().assign("state", fold.state(add(fold.inputs()))));
            finals.add(workspace
                    .ids()
                    .assign("states", fold.states(states.getLast().column())));
            return fold.result(finals.getLast().column());
        }
        if (!Catalog.isFixedOid(call.function().oid())) {
            finals.add(workspace
                    .ids()
                    .assign(name, new Scalar.AggregateCall(call.function(), List.of(add(call)), call.type())));
            return finals.getLast().column();
        }
        Scalar value = switch (name) {
            case "count" ->
                new Scalar.Choice(
                        Scalar.Choice.Kind.COALESCE,
                        List.of(aggregate("sum", add(call), finals), Scalar.Constant.of("0", SqlType.NUMERIC)),
                        SqlType.NUMERIC);
            case "avg" ->
                build.operator(
                        "/",
                        aggregate("sum", partial(call, "sum", call.arguments()), finals),
                        aggregate("sum", partial(call, "count", call.arguments()), finals));
            default -> aggregate(name, add(call), finals);
        };
        return value.type().oid() == call.type().oid() ? value : build.cast(value, call.type());
    }

    private Scalar aggregate(String name, Column partial, List<Assignment> finals) {
        finals.add(workspace.ids().assign(name, build.call(name, partial)));
        return finals.getLast().column();
    }

    private List<Scalar> operands(List<Scalar> arguments, Partial.Operand operand) {
        return switch (operand) {
            case SAME -> arguments;
            case AS_FLOAT8 -> List.of(build.cast(arguments.getFirst(), SqlType.DOUBLE));
            case AS_FLOAT8_TWICE -> {
                Scalar value = build.cast(arguments.getFirst(), SqlType.DOUBLE);
                yield List.of(value, value);
            }
            case NUMERIC_SQUARED -> {
                Scalar argument = arguments.getFirst();
                Scalar value = argument.type().oid() == Oid.NUMERIC ? argument : build.cast(argument, SqlType.NUMERIC);
                yield List.of(build.operator("*", value, value));
            }
        };
    }

    private Column partial(Scalar.AggregateCall call, String name, List<Scalar> arguments) {
        // Counting rows is cheaper than counting values, and several calls can share it.
        boolean countsRows = name.equals("count")
                && !call.distinct()
                && arguments.stream().allMatch(value -> new NotNull(workspace.catalog()).holds(value, rows));
        Scalar.AggregateCall plain = (Scalar.AggregateCall) build.call(name, countsRows ? List.of() : arguments);
        return add(new Scalar.AggregateCall(
                plain.function(),
                plain.arguments(),
                plain.notation(),
                call.distinct(),
                List.of(),
                false,
                call.filter(),
                plain.type()));
    }

    private Column add(Scalar call) {
        Column column = partials.computeIfAbsent(
                        call,
                        key -> workspace
                                .ids()
                                .assign(((Scalar.AggregateCall) key).function().name(), key))
                .column();
        workspace.localities().markPartial(column);
        return column;
    }
}
