package dev.neki.planner.rewrite;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bind.BoundRoutine;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Routine;
import dev.neki.planner.plan.Step.RoutineCall.Shape;
import dev.neki.planner.route.InterpretedCalls;
import dev.neki.planner.route.RouterCalls;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Moves the calls that the router runs out of expressions over some rows, from left to right, and stacks a {@link RouterRel.Apply} on
 * those rows for each. A call under CASE, COALESCE, AND or OR runs only for the rows that reach it.
 */
final class CallExtraction {
    private final Workspace workspace;
    private final InterpretedCalls calls;
    private final Applies applies;
    private final UnaryOperator<Rel> uncorrelated;

    /** The parts from which each {@link #record} of a function's OUT parameters has been put together. */
    private final Map<Scalar, List<Column>> records;

    private @Nullable Map<List<?>, Scalar> shared;
    private boolean inCondition;
    private Rel rows;

    /** Takes the rewrite for the subqueries that the planner can run beforehand, and the query's records so far. */
    CallExtraction(
            Workspace workspace,
            Applies applies,
            UnaryOperator<Rel> uncorrelated,
            Map<Scalar, List<Column>> records,
            Rel rows) {
        this.records = records;
        this.workspace = workspace;
        this.calls = workspace.localities().interpreted();
        this.applies = applies;
        this.uncorrelated = uncorrelated;
        this.rows = rows;
    }

    /** Makes equal expressions share one call. */
    CallExtraction sharingEqualCalls() {
        shared = new HashMap<>();
        return this;
    }

    /** Returns the rows, with a column for each value that has been taken out so far. */
    Rel rows() {
        return rows;
    }

    /** Returns the expression over {@link #rows} that stands for one with calls. */
    Scalar extract(Scalar scalar) {
        inCondition = false;
        return extract(folded(withFields(scalar)), List.of());
    }

    /** Does the same for a conjunct, whose stable subqueries may run first. */
    Scalar extractFromCondition(Scalar conjunct) {
        inCondition = true;
        return needsNoApply(conjunct)
                ? Conditions.mapSubqueries(conjunct, uncorrelated)
                : extract(folded(conjunct), List.of());
    }

    private Scalar folded(Scalar scalar) {
        return calls.occurIn(scalar) ? new FoldConstants(workspace.catalog()).apply(scalar) : scalar;
    }

    /** Whether all the calls in a conjunct stand in subqueries that may run first. */
    boolean needsNoApply(Scalar conjunct) {
        if (!calls.occurIn(conjunct)) {
            return true;
        }
        return !calls.runsInRouter(conjunct)
                && !(conjunct instanceof Scalar.Case || conjunct instanceof Scalar.Choice)
                && !(conjunct instanceof Subquery subquery
                        && calls.occurIn(subquery.query())
                        && !runsFirst(subquery, true))
                && conjunct.children().stream().allMatch(this::needsNoApply);
    }

    /** Adds the members of sets to the rows, side by side, and returns the expression for each set's member. */
    Map<Scalar, Scalar> expand(List<Scalar> sets) {
        Optional<Scalar.Call> only = sets.size() == 1 ? calls.of(sets.getFirst()) : Optional.empty();
        if (only.isPresent()) {
            return Map.of(sets.getFirst(), call(only.get(), List.of()));
        }
        Map<Scalar, Scalar> members = new HashMap<>();
        List<Assignment> added = new ArrayList<>();
        for (Scalar set : sets) {
            Scalar onShard = calls.of(set).isPresent() ? applies.asUnnest(set) : set;
            added.add(workspace.ids().assign("element", onShard.map(this::extract)));
            members.put(set, added.getLast().column());
        }
        rows = Rel.Project.adding(rows, added);
        return members;
    }

    /** Returns a select list over {@link #rows}. The fields of a record go along with it, for the queries above. */
    Rel project(List<Assignment> assignments) {
        List<Assignment> all = new ArrayList<>();
        assignments.forEach(each -> all.add(new Assignment(each.column(), withFields(each.value()))));
        for (Assignment each : List.copyOf(all)) {
            List<Column> fields = fieldsOf(each.value());
            if (!fields.isEmpty()) {
                records.put(each.column(), fields);
                List<Column> present = Assignment.columns(all);
                fields.stream()
                        .filter(field -> !present.contains(field))
                        .forEach(field -> all.add(new Assignment(field, field)));
            }
        }
        return new Rel.Project(rows, all);
    }

    /** Takes the fields that an expression selects from a function's record from their own columns. */
    Scalar withFields(Scalar scalar) {
        return records.isEmpty() ? scalar : replace(scalar, Map.of());
    }

    /** Returns the columns that hold a record's fields, if the rows still have them. */
    List<Column> fieldsOf(Scalar record) {
        List<Column> fields = records.getOrDefault(record, List.of());
        return fields.isEmpty() || rows.outputs().containsAll(fields) ? fields : List.of();
    }

    /** Replaces parts of an expression by values that this extraction has given. */
    Scalar replace(Scalar scalar, Map<Scalar, Scalar> values) {
        Scalar value = values.get(scalar);
        return value != null ? value : selected(scalar.map(child -> replace(child, values)));
    }

    /** Returns the rows of a FROM item that is one call. */
    Rel scan(Scalar.Call call, Rel.FunctionScan scan) {
        BoundRoutine bound = applies.bind(call);
        List<Column> arguments = arguments(bound, List.of());
        List<Column> fields = scan.outputs().subList(0, scan.items().getFirst().width());
        Routine routine = scan.items().getFirst().form() == Rel.FunctionScan.Form.DECLARED_RECORD
                ? bound.routine()
                        .declaring(fields.stream()
                                .map(each -> new Routine.DeclaredColumn(
                                        each.name(),
                                        each.type().oid(),
                                        each.type().modifier()))
                                .toList())
                : bound.routine();
        int type = call.type().oid();
        Shape shape = type == Oid.RECORD || workspace.catalog().baseType(type).kind() == PgType.Kind.COMPOSITE
                ? Shape.FIELDS
                : Shape.VALUE;
        return Rel.Project.keeping(
                applies.call(rows, routine, arguments, null, shape, scan.ordinality(), scan.outputs()), scan.outputs());
    }

    /** {@code guards} are the conditions under which Postgres evaluates the expression. They read only columns. */
    private Scalar extract(Scalar scalar, List<Scalar> guards) {
        // A function may use a sequence too, so the calls of sequence functions keep their places among the others.
        if (!calls.occurIn(scalar) && !Scalars.any(scalar, RouterCalls::usesSequence)) {
            return scalar;
        }
        if (shared == null) {
            return taken(scalar, guards);
        }
        List<?> key = List.of(scalar, guards);
        Scalar value = shared.get(key);
        if (value == null) {
            value = taken(scalar, guards);
            shared.put(key, value);
        }
        return value;
    }

    private Scalar taken(Scalar scalar, List<Scalar> guards) {
        Optional<Scalar.Call> call = calls.of(scalar);
        if (call.isPresent()) {
            // The shards can run a function that only reads the rows of each row's own key.
            Assignment value = workspace.ids().assign("value", guarded(scalar, guards));
            Rel onShards = Rel.Project.adding(rows, List.of(value));
            if (workspace.translator().types().canSend(scalar.type())
                    && workspace.localities().isRoutable(onShards)) {
                rows = onShards;
                return value.column();
            }
            return call(call.get(), guards);
        }
        if (RouterCalls.usesSequence(scalar)) {
            return column(scalar.map(child -> extract(child, guards)), guards);
        }
        return switch (scalar) {
            case Subquery subquery -> subquery((Subquery) subquery.map(child -> extract(child, guards)), guards);
            case Scalar.AggregateCall aggregate
            when aggregate.filter() != null -> {
                Scalar filter = column(extract(aggregate.filter(), guards), guards);
                yield ((Scalar.AggregateCall) aggregate.withFilter(null).map(child -> extract(child, List.of(filter))))
                        .withFilter(filter);
            }
            case Scalar.WindowCall over
            when over.filter() != null -> {
                Scalar filter = column(extract(over.filter(), guards), guards);
                yield new Scalar.WindowCall(
                        over.function(),
                        Lists.map(over.arguments(), child -> extract(child, List.of(filter))),
                        over.notation(),
                        filter,
                        over.window().map(child -> extract(child, guards)),
                        over.type());
            }
            default ->
                selected(Guards.map(
                        scalar,
                        guards,
                        (child, reached) -> Guards.decides(scalar, child)
                                ? column(extract(child, reached), reached)
                                : extract(child, reached)));
        };
    }

    private Scalar call(Scalar.Call call, List<Scalar> guards) {
        BoundRoutine bound = applies.bind(call);
        List<Column> arguments = arguments(bound, guards);
        Column condition = condition(guards);
        if (bound.outputs().isEmpty()) {
            Column value = workspace.ids().column(call.function().name(), call.type());
            rows = applies.call(rows, bound.routine(), arguments, condition, Shape.VALUE, false, List.of(value));
            return value;
        }
        // No shard can read an anonymous record, so it gets the fields and puts them together.
        Column place = workspace.ids().column("ordinality", SqlType.BIGINT);
        rows = applies.call(
                rows,
                bound.routine(),
                arguments,
                condition,
                Shape.FIELDS_UNLESS_NULL,
                true,
                Lists.concat(bound.outputs(), List.of(place)));
        List<Column> parts = Lists.concat(bound.outputs(), List.of(place));
        records.put(record(parts), parts);
        return record(parts);
    }

    /** Puts a record together from its fields, which are followed by a column that is NULL if the record is. */
    static Scalar record(List<Column> parts) {
        List<Column> fields = parts.subList(0, parts.size() - 1);
        Scalar row = new Scalar.Row(List.copyOf(fields), Lists.of(fields, Column::name), SqlType.RECORD);
        return guarded(row, List.of(new Scalar.Is(parts.getLast(), Scalar.Is.Test.NOT_NULL)));
    }

    /** Returns the column itself for {@code (f(x)).name}. Postgres would not know the fields of the record under its CASE. */
    private Scalar selected(Scalar scalar) {
        return selected(
                scalar,
                scalar.children().size() == 1 ? fieldsOf(scalar.children().getFirst()) : List.of());
    }

    /** Does the same for an expression whose only child is a record with these fields. */
    static Scalar selected(Scalar scalar, List<Column> fields) {
        if (scalar instanceof Scalar.Opaque opaque) {
            for (Column field : fields) {
                if (opaque.template().equals(Template.fieldOf(opaque.children().getFirst(), field.name()))) {
                    return field;
                }
            }
        }
        return scalar;
    }

    private List<Column> arguments(BoundRoutine bound, List<Scalar> guards) {
        List<Assignment> arguments = bound.arguments().stream()
                .map(each -> workspace
                        .ids()
                        .assign(
                                each instanceof Column column ? column.name() : "argument",
                                guarded(extract(each, guards), guards)))
                .toList();
        rows = arguments.isEmpty() ? rows : Rel.Project.adding(rows, arguments);
        return Assignment.columns(arguments);
    }

    private Scalar subquery(Subquery subquery, List<Scalar> guards) {
        if (!calls.occurIn(subquery.query())) {
            return subquery;
        }
        if (runsFirst(subquery, inCondition && guards.isEmpty())) {
            if (!guards.isEmpty() && calls.mayWriteIn(subquery.query())) {
                return overCollectedRows((Subquery.Quantified) subquery, guards);
            }
            return subquery.withQuery(uncorrelated.apply(subquery.query()));
        }
        Column condition = condition(guards);
        Column value = workspace.ids().column("value", subquery.type());
        rows = applies.subquery(rows, subquery, condition, value);
        return value;
    }

    /** A subquery that writes must wait for the first row that reaches it, as one that gives a single value does. */
    private Scalar overCollectedRows(Subquery.Quantified test, List<Scalar> guards) {
        Column column = test.columns().getFirst();
        if (test.columns().size() > 1
                || !workspace.translator().types().canSend(column.type())
                || workspace.catalog().baseType(column.type().oid()).isArray()) {
            throw GateEffects.refusal();
        }
        SqlType array = SqlType.of(workspace.catalog().type(column.type().oid()).array())
                .withCollation(column.type().collation());
        return new Scalar.ArrayComparison(
                test.operators().getFirst(),
                test.all(),
                test.values().getFirst(),
                subquery(new Subquery.Collect(test.query(), column, array), guards));
    }

    /** The rows that IN tests must be at hand for all outer rows. A stable value in a condition may choose the shards. */
    private static boolean runsFirst(Subquery subquery, boolean isCondition) {
        return Trees.isClosed(subquery.query())
                && (subquery instanceof Subquery.Quantified
                        || (isCondition && Trees.volatility(subquery.query()) != Volatility.VOLATILE));
    }

    private @Nullable Column condition(List<Scalar> guards) {
        return guards.isEmpty() ? null : added("reached", Scalars.and(guards));
    }

    /** Computes a value into a column, which is NULL for the rows that do not reach it. */
    private Scalar column(Scalar value, List<Scalar> guards) {
        return isPlain(value) ? value : added("value", guarded(value, guards));
    }

    private Column added(String name, Scalar value) {
        Assignment added = workspace.ids().assign(name, value);
        rows = Rel.Project.adding(rows, List.of(added));
        return added.column();
    }

    private static Scalar guarded(Scalar value, List<Scalar> guards) {
        return guards.isEmpty() || isPlain(value)
                ? value
                : new Scalar.Case(
                        List.of(new Scalar.Case.When(Scalars.and(guards), value)),
                        Scalar.Constant.of(null, value.type()),
                        value.type());
    }

    private static boolean isPlain(Scalar value) {
        return value instanceof Column || value instanceof Scalar.Constant || value instanceof Scalar.Parameter;
    }
}
