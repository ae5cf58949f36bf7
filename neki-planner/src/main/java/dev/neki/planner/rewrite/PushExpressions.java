package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Has the shards compute the parts of an expression that the router cannot, where their columns come from one route.
 *
 * <pre>
 * Project(to_char(o.at, 'YYYY'))          Project(year)
 *   Join(c, o)                      =>      Join(c, Project(*, year = to_char(o.at, 'YYYY'), o))
 * </pre>
 *
 * Below a join or a filter the part must be {@link Harmless}, and on a nullable side it must be NULL for padded rows.
 */
record PushExpressions(Workspace workspace) {
    Rel apply(Rel rel) {
        boolean closed = Trees.isClosed(rel);
        if (closed && (workspace.localities().isRoutable(rel) || RowWise.isOverForeignScan(rel, workspace))) {
            return rel;
        }
        Rel mapped = rel.mapInputs(this::apply);
        if (!closed
                || mapped instanceof Rel.Limit
                || mapped instanceof RouterRel.GroupLimit
                || mapped.inputs().isEmpty()) {
            return mapped;
        }
        List<Rel> inputs = new ArrayList<>(mapped.inputs());
        Map<Scalar, Scalar> windowKeys = new HashMap<>();
        Rel pushed = mapped.mapScalars(scalar -> scalar instanceof Scalar.WindowCall call
                        ? inWindow(call, mapped, inputs, windowKeys)
                        : push(scalar, mapped, inputs, true))
                .withInputs(inputs);
        if (pushed instanceof Rel.Aggregate aggregate
                && aggregate.groupingSets().isEmpty()) {
            return withOperandsBelow(aggregate);
        }
        return pushed instanceof Rel.Join join
                        && join.kind() == Rel.Join.Kind.INNER
                        && !workspace.translator().canEvaluate(join.condition())
                ? withResidualAbove(join)
                : pushed;
    }

    /** Calls that share a window must go on sharing it, so each key is pushed once, and is then remembered. */
    private Scalar inWindow(Scalar.WindowCall call, Rel owner, List<Rel> inputs, Map<Scalar, Scalar> pushedKeys) {
        UnaryOperator<Scalar> key = value -> pushedKeys.computeIfAbsent(value, each -> push(each, owner, inputs, true));
        UnaryOperator<Scalar> operand = value -> push(value, owner, inputs, false);
        WindowSpec over = call.window();
        return new Scalar.WindowCall(
                call.function(),
                Lists.map(call.arguments(), operand),
                call.notation(),
                Lists.optional(call.filter(), operand),
                new WindowSpec(
                        Lists.map(over.partition(), key),
                        Lists.map(over.order(), each -> each.withValue(key.apply(each.value()))),
                        over.frame()),
                call.type());
    }

    /** Lets the router group, if all that it lacks is operands: a shard can compute those for a few rows at a time. */
    private Rel withOperandsBelow(Rel.Aggregate aggregate) {
        List<Assignment> operands = new ArrayList<>();
        UnaryOperator<Scalar> lowered = operand -> {
            if (workspace.translator().canEvaluate(operand) || !isMovable(operand)) {
                return operand;
            }
            operands.add(workspace.ids().assign("value", operand));
            return operands.getLast().column();
        };
        Rel.Aggregate top = (Rel.Aggregate) aggregate.mapScalars(value -> value instanceof Scalar.AggregateCall call
                ? (call.filter() == null ? call.map(lowered) : call.withFilter(lowered.apply(call.filter())))
                : lowered.apply(value));
        boolean inRouter = !operands.isEmpty()
                && top.keys().stream().allMatch(key -> workspace.translator().canEquate(key.value()))
                && top.aggregates().stream().allMatch(workspace.aggregates()::canEvaluate);
        return inRouter ? top.withInputs(List.of(Rel.Project.adding(top.input(), operands))) : aggregate;
    }

    /** Lets the router join by the equalities that it can compute, so that only their matches go to level 3. */
    private Rel withResidualAbove(Rel.Join join) {
        List<Scalar> on = Scalars.conjuncts(join.condition());
        List<Scalar> above =
                Conditions.take(on, conjunct -> !workspace.translator().canEvaluate(conjunct));
        boolean hasKey = on.stream()
                .anyMatch(conjunct -> conjunct instanceof Scalar.Operation test
                        && test.operator().is("="));
        return hasKey
                ? Conditions.filter(new Rel.Join(join.kind(), join.left(), join.right(), Scalars.and(on)), above)
                : join;
    }

    /** {@code always} says that Postgres evaluates this part for every row of the input. */
    private Scalar push(Scalar scalar, Rel owner, List<Rel> inputs, boolean always) {
        if (scalar instanceof Column || workspace.translator().canEvaluate(scalar)) {
            return scalar;
        }
        if (scalar instanceof Scalar.Grouping || hasGroupingSets(owner)) {
            return scalar;
        }
        if (!(scalar instanceof Scalar.AggregateCall) && isMovable(scalar)) {
            for (int index = 0; index < inputs.size(); index++) {
                Assignment value = workspace.ids().assign("value", scalar);
                Rel supplied = Conditions.readsOnly(scalar, inputs.get(index).outputs())
                                && (always || Harmless.isHarmless(scalar))
                        ? supply(inputs.get(index), value)
                        : null;
                if (supplied != null) {
                    inputs.set(index, supplied);
                    return value.column();
                }
            }
        }
        boolean eager = always
                && (scalar instanceof Scalar.Call
                        || scalar instanceof Scalar.Operation
                        || scalar instanceof Scalar.Cast
                        || (scalar instanceof Scalar.AggregateCall call
                                && call.filter() == null
                                && !call.withinGroup()));
        boolean fixed =
                scalar instanceof Scalar.Opaque || (scalar instanceof Scalar.AggregateCall call && call.withinGroup());
        return fixed
                ? scalar
                : scalar.map(child -> push(child, owner, inputs, eager || isJoinKey(owner, scalar, child)));
    }

    /** Postgres too computes the operands of an equality for every row, to hash or sort them. */
    private static boolean isJoinKey(Rel owner, Scalar parent, Scalar child) {
        return owner instanceof Rel.Join join
                && parent.equals(join.condition())
                && parent instanceof Scalar.And
                && child instanceof Scalar.Operation test
                && test.operator().is("=");
    }

    private static boolean hasGroupingSets(Rel rel) {
        return rel instanceof Rel.Aggregate aggregate
                && !aggregate.groupingSets().isEmpty();
    }

    private boolean isMovable(Scalar scalar) {
        return !Scalars.isVolatile(scalar)
                && !Scalars.hasSubquery(scalar)
                && !Scalars.returnsSet(scalar)
                && !Scalars.hasExplicitCollation(scalar)
                && workspace.translator().types().canSend(scalar.type())
                && (!Trees.freeColumns(scalar).isEmpty()
                        || workspace.translator().types().isKnown(scalar.type()));
    }

    /** Returns the subtree with one more column, which a route beneath it computes; null if none can. */
    private @Nullable Rel supply(Rel rel, Assignment value) {
        if (workspace.localities().isRoutable(rel)) {
            Rel computed = Rel.Project.adding(rel, List.of(value));
            return workspace.localities().isRoutable(computed) ? computed : null;
        }
        Rel withValue = Rel.Project.adding(rel, List.of(value));
        if (RowWise.isOverForeignScan(withValue, workspace)) {
            return withValue;
        }
        Scalar scalar = value.value();
        if (rel instanceof Rel.Project project && !project.returnsSet()) {
            Scalar below = Trees.substitute(scalar, project.values());
            Rel input = isMovable(below) ? supply(project.input(), new Assignment(value.column(), below)) : null;
            List<Assignment> assignments = new ArrayList<>(project.assignments());
            assignments.add(Assignment.identity(value.column()));
            return input == null ? null : new Rel.Project(input, assignments);
        }
        if (!Harmless.isHarmless(scalar) || !(rel instanceof Rel.Filter || rel instanceof Rel.Join)) {
            return null;
        }
        List<Rel> inputs = new ArrayList<>(rel.inputs());
        for (int index = 0; index < inputs.size(); index++) {
            List<Column> columns = inputs.get(index).outputs();
            boolean padded = rel instanceof Rel.Join join
                    && (join.kind() == Rel.Join.Kind.FULL || (join.kind() != Rel.Join.Kind.INNER && index == 1));
            if (Conditions.readsOnly(scalar, columns)
                    && (!padded || Conditions.isNullWith(scalar, columns))
                    && Trees.isClosed(inputs.get(index))) {
                Rel supplied = supply(inputs.get(index), value);
                if (supplied != null) {
                    inputs.set(index, supplied);
                    return rel.withInputs(inputs);
                }
            }
        }
        return null;
    }
}
