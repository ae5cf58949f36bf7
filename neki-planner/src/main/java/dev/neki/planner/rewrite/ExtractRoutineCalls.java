package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.route.InterpretedCalls;
import dev.neki.planner.route.RouterCalls;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Takes the calls of functions that the router runs out of a query's expressions, and gives each an {@link RouterRel.Apply}.
 *
 * <pre>
 * Filter(shelf = 1 AND in_stock(id))          Filter(value)
 *   books                               =&gt;      Apply(value = in_stock($1), with $1 = id)
 *                                                 Filter(shelf = 1), books
 * </pre>
 *
 * An Apply works on one row at a time, so the calls come as often as in Postgres and in the same order. A query that reads
 * outer columns and has such calls is planned by itself, with parameters for those columns, and applied to each outer row. What
 * a route can run stays as it is.
 */
public final class ExtractRoutineCalls {
    private final Workspace workspace;
    private InterpretedCalls calls;
    private final Applies applies;
    private final BiFunction<Rel, List<Column>, Operator> lowering;
    private final MaterializedCommonTables commonTables;
    private final Map<Scalar, List<Column>> records;

    /**
     * Makes the rewrite for one query.
     *
     * @param lowering finishes the planning of a tree that has no such calls left, for these outputs
     * @param needs collects what the calls need of the executor. It is complete for a tree before that is lowered
     */
    public ExtractRoutineCalls(
            Workspace workspace, BiFunction<Rel, List<Column>, Operator> lowering, Set<Requirement> needs) {
        this(workspace, lowering, needs, new HashMap<>());
    }

    private ExtractRoutineCalls(
            Workspace workspace,
            BiFunction<Rel, List<Column>, Operator> lowering,
            Set<Requirement> needs,
            Map<Scalar, List<Column>> records) {
        this.records = records;
        this.workspace = workspace;
        this.calls = workspace.localities().interpreted();
        this.lowering = lowering;
        this.applies = new Applies(
                workspace, () -> new ExtractRoutineCalls(workspace, lowering, needs, records), needs, this::kept);
        this.commonTables = new MaterializedCommonTables(workspace, applies, records);
    }

    /** Plans a query whose filters are pushed down. */
    public Operator plan(Rel query, List<Column> outputs) {
        return lower(prepare(query, outputs), outputs);
    }

    /** Returns the query without the calls. */
    Rel prepare(Rel query, List<Column> outputs) {
        Rel tree = new Distribute(workspace).prepare(query, outputs);
        if (new ExtractSequenceCalls(workspace).leavesCallIn(tree)) {
            workspace.localities().interpretSequenceCalls();
            calls = workspace.localities().interpreted();
        }
        Rel rest = calls.occurIn(tree) ? rewrite(tree) : tree;
        return workspace.sideQueries().allowsBatches()
                        && Trees.nodes(rest).stream().anyMatch(Rel.With.class::isInstance)
                ? commonTables.apply(rest)
                : rest;
    }

    /** Returns the outputs of a prepared tree that hold the fields of a function's record, or none. */
    List<Column> fieldsOf(Column record, Rel tree) {
        return over(tree).fieldsOf(record);
    }

    /** Finishes a tree that {@link #prepare} has made, or that is built on one. */
    Operator lower(Rel tree, List<Column> outputs) {
        return commonTables.around(lowering.apply(tree, outputs));
    }

    /** Rewrites a subtree that reads no outer column. */
    Rel rewrite(Rel rel) {
        if (!calls.occurIn(rel) || workspace.localities().isRoutable(rel)) {
            return rel;
        }
        return switch (rel) {
            case Rel.With with -> rewrite(commonTables.replace(with));
            case Rel.Join join -> join(join);
            case Rel.Filter filter -> filter(rewrite(filter.input()), Scalars.conjuncts(filter.condition()));
            case Rel.Project project -> project(rewrite(project.input()), project.assignments());
            case Rel.Values values -> values(values);
            case Rel.FunctionScan scan -> functionScan(scan);
            case Rel.Aggregate aggregate -> perRow(aggregate.mapScalars(this::withDirectArgumentsFirst));
            case Rel.Window window -> perRow(window.mapScalars(this::withOffsetsFirst));
            case Rel.Distinct distinct -> perRow(distinct);
            case Rel.Sort sort -> perRow(sort);
            default -> rel.map(this::rewrite, this::computedFirst);
        };
    }

    private Rel kept(Rel query, List<Column> outputs) {
        return commonTables.keep(query, outputs);
    }

    private CallExtraction over(Rel input) {
        return new CallExtraction(workspace, applies, this::rewrite, records, input);
    }

    /** Such a node may compare its expressions with each other, so equal ones must stay equal. */
    private Rel perRow(Rel rel) {
        CallExtraction extraction = over(rewrite(rel.inputs().getFirst())).sharingEqualCalls();
        return rel.mapScalars(extraction::extract).withInputs(List.of(extraction.rows()));
    }

    /** As in Postgres, the conditions that call no costly function come first. */
    private Rel filter(Rel input, List<Scalar> conjuncts) {
        List<Scalar> rest = new ArrayList<>(conjuncts.stream()
                .map(over(input)::withFields)
                .map(this::withConstantCallsFirst)
                .toList());
        CallExtraction first = over(input);
        List<Scalar> plain = Conditions.take(rest, first::needsNoApply).stream()
                .map(first::extractFromCondition)
                .toList();
        Rel rows = Conditions.filter(input, plain);
        for (Scalar conjunct : rest) {
            CallExtraction extraction = over(rows);
            Scalar test = extraction.extractFromCondition(conjunct);
            rows = new Rel.Filter(extraction.rows(), test);
        }
        return rows;
    }

    /** Lets {@code tenant = current_tenant()} go to the shards with a value, which may also choose among them. */
    private Scalar withConstantCallsFirst(Scalar scalar) {
        if (calls.of(scalar).isPresent()
                && Trees.freeColumns(scalar).isEmpty()
                && !Scalars.isVolatile(scalar)
                && workspace.translator().types().canSend(scalar.type())) {
            return asSubquery(scalar);
        }
        // A call in a branch that is not taken must not run.
        return scalar instanceof Scalar.Case || scalar instanceof Scalar.Choice
                ? scalar
                : scalar.map(this::withConstantCallsFirst);
    }

    /** Rewrites an expression that is computed once and from no row, as that of a LIMIT is. */
    private Scalar computedFirst(Scalar scalar) {
        return calls.occurIn(scalar) ? Conditions.mapSubqueries(asSubquery(scalar), this::rewrite) : scalar;
    }

    /** The direct arguments of an ordered-set aggregate may name only the columns that it is grouped by. */
    private Scalar withDirectArgumentsFirst(Scalar scalar) {
        if (!(scalar instanceof Scalar.AggregateCall call) || !call.withinGroup()) {
            return scalar;
        }
        return new Scalar.AggregateCall(
                call.function(),
                Lists.map(call.arguments(), this::directArgument),
                call.notation(),
                call.distinct(),
                call.order(),
                true,
                call.filter(),
                call.type());
    }

    private Scalar directArgument(Scalar argument) {
        if (calls.occurIn(argument) && (!Trees.freeColumns(argument).isEmpty() || Scalars.isVolatile(argument))) {
            throw Applies.cannotCall("before WITHIN GROUP, if it is volatile or takes a column");
        }
        return computedFirst(argument);
    }

    /** The offsets of a window's frame may name no column. */
    private Scalar withOffsetsFirst(Scalar scalar) {
        return scalar instanceof Scalar.WindowCall over ? over.mapOffsets(this::computedFirst) : scalar;
    }

    private Subquery asSubquery(Scalar scalar) {
        Assignment value = workspace.ids().assign("value", scalar);
        return new Subquery.Single(new Rel.Project(Rel.Values.ONE_ROW, List.of(value)), value.column());
    }

    /** Postgres expands the sets of a select list first, from the innermost, and then computes the rest for each row. */
    private Rel project(Rel input, List<Assignment> assignments) {
        if (assignments.stream().map(Assignment::value).noneMatch(calls::occurIn)) {
            return over(input).project(assignments);
        }
        CallExtraction extraction = over(input);
        Set<Scalar> sets = new LinkedHashSet<>();
        assignments.forEach(each -> addInnermostSets(each.value(), sets));
        if (sets.isEmpty()) {
            List<Assignment> computed = assignments.stream()
                    .map(each -> new Assignment(each.column(), extraction.extract(each.value())))
                    .toList();
            return extraction.project(computed);
        }
        List<Scalar> values = Lists.of(assignments, Assignment::value);
        if (values.containsAll(sets)
                && values.stream().allMatch(value -> sets.contains(value) || !Scalars.returnsSet(value))
                && values.stream()
                        .anyMatch(value -> !sets.contains(value)
                                && calls.mayWriteIn(asSubquery(value).query()))) {
            // Postgres calls it once more than there are members, and perhaps before the set is computed.
            throw Applies.cannotCall("beside a set-returning function in a select list, if it writes");
        }
        Map<Scalar, Scalar> members = extraction.expand(List.copyOf(sets));
        return project(
                extraction.rows(),
                assignments.stream()
                        .map(each -> new Assignment(each.column(), extraction.replace(each.value(), members)))
                        .toList());
    }

    private static void addInnermostSets(Scalar scalar, Set<Scalar> sets) {
        if (scalar.children().stream().anyMatch(Scalars::returnsSet)) {
            scalar.children().forEach(child -> addInnermostSets(child, sets));
        } else if (Scalars.returnsSet(scalar)) {
            sets.add(scalar);
        }
    }

    /** Each row that has a call becomes a branch of a UNION ALL, which the router reads in turn. */
    private Rel values(Rel.Values values) {
        List<Rel.SetOperation.Branch> branches = new ArrayList<>();
        List<List<Scalar>> rows = values.rows();
        for (int start = 0, end; start < rows.size(); start = end) {
            List<Column> columns = values.outputs().stream()
                    .map(each -> workspace.ids().column(each.name(), each.type()))
                    .toList();
            List<Scalar> row = rows.get(start);
            end = start + 1;
            while (!hasCall(row) && end < rows.size() && !hasCall(rows.get(end))) {
                end++;
            }
            Rel branch = hasCall(row)
                    ? project(
                            Rel.Values.ONE_ROW,
                            IntStream.range(0, row.size())
                                    .mapToObj(index -> new Assignment(columns.get(index), row.get(index)))
                                    .toList())
                    : new Rel.Values(columns, rows.subList(start, end));
            branches.add(new Rel.SetOperation.Branch(branch, columns));
        }
        return branches.size() == 1
                ? Applies.renamed(
                        branches.getFirst().input(), branches.getFirst().columns(), values.outputs())
                : new Rel.SetOperation(Rel.SetOperation.Kind.UNION, true, branches, values.outputs());
    }

    private boolean hasCall(List<Scalar> row) {
        return row.stream().anyMatch(calls::occurIn);
    }

    private Rel functionScan(Rel.FunctionScan scan) {
        Optional<Scalar.Call> only =
                scan.items().size() == 1 ? calls.of(scan.items().getFirst().call()) : Optional.empty();
        if (only.isPresent()) {
            return over(Rel.Values.ONE_ROW).scan(only.get(), scan);
        }
        return scan.mapScalars(item -> {
            if (calls.of(item).isEmpty() && !RouterCalls.usesSequence(item)) {
                return item.map(this::computedFirst);
            }
            return Scalars.returnsSet(item) ? applies.asUnnest(item).map(this::computedFirst) : computedFirst(item);
        });
    }

    private Rel join(Rel.Join join) {
        List<Scalar> on = new ArrayList<>(Scalars.conjuncts(join.condition()).stream()
                .map(this::withConstantCallsFirst)
                .toList());
        if (!join.isLateral() && !canApplyRightToEachRow(join) && !keysSuffice(join, on)) {
            return rewrite(new JoinByRowNumbers(workspace).apply(join));
        }
        CallExtraction left = over(rewrite(join.left()));
        if (join.isLateral() && (calls.occurIn(join.right()) || (join.kind() != Rel.Join.Kind.INNER && hasCall(on)))) {
            return lateral(join, left.rows(), join.right(), on);
        }
        CallExtraction right = over(rewrite(join.right()));
        on.replaceAll(over(join.withInputs(List.of(left.rows(), right.rows())))::withFields);
        if (!join.isLateral()) {
            on.replaceAll(conjunct -> withKeysBelow(conjunct, left, right));
        }
        List<Scalar> rest = Conditions.take(on, conjunct -> !left.needsNoApply(conjunct));
        if (rest.isEmpty() || join.kind() == Rel.Join.Kind.INNER) {
            Scalar condition =
                    Scalars.and(on.stream().map(left::extractFromCondition).toList());
            return filter(new Rel.Join(join.kind(), left.rows(), right.rows(), condition), rest);
        }
        return lateral(join, rewrite(join.left()), join.right(), Scalars.conjuncts(join.condition()));
    }

    private static boolean canApplyRightToEachRow(Rel.Join join) {
        return join.kind() == Rel.Join.Kind.INNER
                || (join.kind() == Rel.Join.Kind.LEFT && Trees.volatility(join.right()) != Volatility.VOLATILE);
    }

    /** Whether {@link #withKeysBelow} leaves no call in these conjuncts. */
    private boolean keysSuffice(Rel.Join join, List<Scalar> on) {
        CallExtraction any = over(join.left());
        return on.stream()
                .allMatch(conjunct -> any.needsNoApply(conjunct)
                        || (isEquality(conjunct)
                                && conjunct.children().stream()
                                        .allMatch(operand -> any.needsNoApply(operand)
                                                || join.inputs().stream()
                                                        .anyMatch(
                                                                side -> Conditions.readsOnly(operand, side.outputs())))
                                && calls.of(conjunct).isEmpty()));
    }

    private static boolean isEquality(Scalar conjunct) {
        return conjunct instanceof Scalar.Operation test && test.operator().is("=") && !Scalars.isVolatile(test);
    }

    /** Postgres too computes the operands of an equality once for each row of their own side, to hash or sort them. */
    private Scalar withKeysBelow(Scalar conjunct, CallExtraction left, CallExtraction right) {
        if (!isEquality(conjunct)) {
            return conjunct;
        }
        return conjunct.map(operand -> Stream.of(left, right)
                .filter(side -> !side.needsNoApply(operand)
                        && Conditions.readsOnly(operand, side.rows().outputs()))
                .findFirst()
                .map(side -> side.extract(operand))
                .orElse(operand));
    }

    private Rel lateral(Rel.Join join, Rel left, Rel right, List<Scalar> on) {
        if (join.kind() != Rel.Join.Kind.INNER && join.kind() != Rel.Join.Kind.LEFT) {
            throw Applies.cannotCall("in a lateral query of a semi-join or an anti-join");
        }
        return applies.subplan(left, Conditions.filter(right, on), join.kind() == Rel.Join.Kind.LEFT);
    }
}
