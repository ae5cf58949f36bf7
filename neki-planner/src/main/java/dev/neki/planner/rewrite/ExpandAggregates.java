package dev.neki.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Routine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Collects the inputs of an aggregate whose functions no shard can run, so that the router can run them for one group at a time.
 * {@link ExtractRoutineCalls} then takes out the call, whose first arguments only show the types.
 *
 * <pre>
 * Aggregate(total(sku, n ORDER BY day))    =&gt;    Project(total(NULL::text, NULL::integer, inputs))
 *                                                  Project(inputs = array::text)
 *                                                    Aggregate(array = array_agg(ROW(sku, n)::text ORDER BY day))
 * </pre>
 *
 * Postgres runs those functions between the rows of the query. So this is not valid if they write or change the session, or if they
 * are volatile and the statement writes.
 */
public record ExpandAggregates(Workspace workspace, BooleanSupplier statementWrites) {
    public Rel apply(Rel query) {
        return Trees.any(query, this::needsRouter) ? expanded(query) : query;
    }

    private Rel expanded(Rel given) {
        Rel rel = given.map(this::expanded, scalar -> Conditions.mapSubqueries(scalar, this::expanded));
        List<Assignment> calls = switch (rel) {
            case Rel.Aggregate groups -> groups.aggregates();
            case Rel.Window window -> window.calls();
            default -> List.of();
        };
        Map<Column, Assignment> inputs = calls.stream()
                .filter(call -> needsRouter(call.value()))
                .collect(Collectors.toMap(
                        Assignment::column, call -> workspace.ids().assign("inputs", collecting(call.value()))));
        if (inputs.isEmpty()) {
            return rel;
        }
        List<Assignment> collected = Lists.map(calls, call -> inputs.getOrDefault(call.column(), call));
        Rel rows = rel instanceof Rel.Aggregate groups
                ? new Rel.Aggregate(groups.input(), groups.keys(), groups.groupingSets(), collected)
                : new Rel.Window(rel.inputs().getFirst(), collected);
        List<Assignment> texts = new ArrayList<>();
        List<Assignment> results = new ArrayList<>();
        Map<Column, Scalar> values = Assignment.byColumn(calls);
        for (Column output : rel.outputs()) {
            Assignment array = inputs.get(output);
            if (array == null) {
                texts.add(Assignment.identity(output));
                results.add(Assignment.identity(output));
            } else {
                // No shard can read an array of records back, so each is text before the first call.
                texts.add(
                        workspace.ids().assign("inputs", workspace.expressions().cast(array.column(), SqlType.TEXT)));
                results.add(new Assignment(
                        output,
                        callOver(
                                requireNonNull(values.get(output)),
                                texts.getLast().column())));
            }
        }
        return new Rel.Project(new Rel.Project(rows, texts), results);
    }

    private boolean needsRouter(Scalar node) {
        // A call that the binder could not resolve has the OID 0.
        if (!(node instanceof Scalar.AggregateCall || node instanceof Scalar.WindowCall)
                || Catalog.isBuiltInOid(functionOf(node).oid())) {
            return false;
        }
        PgFunction aggregate = workspace.catalog().function(functionOf(node).oid());
        Footprint does = workspace.footprints().of(aggregate);
        List<Scalar> arguments = argumentsOf(node);
        return aggregate.aggregate() != null
                && Routine.isInterpretable(aggregate)
                && does.obstacle(workspace.localities().interpreted().placements())
                        .isPresent()
                && !does.mayWrite()
                && !does.mayChangeSession()
                && !(workspace.footprints().seesIsolation(aggregate) && statementWrites.getAsBoolean())
                && aggregate.aggregate().functions().allMatch(this::mayCall)
                && !(node instanceof Scalar.AggregateCall call
                        && call.distinct()
                        && !call.order().isEmpty())
                && arguments.stream()
                        .map(Scalar::type)
                        .allMatch(workspace.translator().types()::canSend)
                && List.of(0, SqlType.DEFAULT_COLLATION).contains(Scalars.collation(arguments));
    }

    /** The router calls the functions by name as the client, where Postgres needs only the rights of the aggregate's owner. */
    private boolean mayCall(int oid) {
        Catalog catalog = workspace.catalog();
        PgFunction function = catalog.function(oid);
        String role = workspace.options().role();
        return catalog.mayExecute(role, function)
                && catalog.schema(function.schema()).stream().allMatch(schema -> catalog.mayUse(role, schema));
    }

    /** DISTINCT must compare the values, and not their text. */
    private Scalar collecting(Scalar node) {
        List<Scalar> arguments = argumentsOf(node);
        Scalar row = new Scalar.Row(arguments, List.of(), SqlType.RECORD);
        boolean distinct = node instanceof Scalar.AggregateCall call && call.distinct();
        List<Scalar> element = List.of(distinct ? row : workspace.expressions().cast(row, SqlType.TEXT));
        Scalar array = workspace.expressions().call("array_agg", element);
        if (node instanceof Scalar.WindowCall over) {
            return new Scalar.WindowCall(
                    functionOf(array), element, Arguments.POSITIONAL, over.filter(), over.window(), array.type());
        }
        Scalar.AggregateCall call = (Scalar.AggregateCall) node;
        return new Scalar.AggregateCall(
                functionOf(array),
                element,
                Arguments.POSITIONAL,
                distinct,
                call.order(),
                false,
                call.filter(),
                array.type());
    }

    private Scalar callOver(Scalar aggregate, Column inputs) {
        List<Scalar> types = Lists.map(argumentsOf(aggregate), argument -> Scalar.Constant.of(null, argument.type()));
        return new Scalar.Call(functionOf(aggregate), Lists.concat(types, List.of(inputs)), aggregate.type());
    }

    private static FunctionRef functionOf(Scalar call) {
        return Scalars.functions(call).getFirst();
    }

    private static List<Scalar> argumentsOf(Scalar call) {
        return call instanceof Scalar.WindowCall over ? over.arguments() : ((Scalar.AggregateCall) call).arguments();
    }
}
