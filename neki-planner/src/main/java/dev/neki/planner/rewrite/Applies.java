package dev.neki.planner.rewrite;

import dev.neki.planner.bind.Binder;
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
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Routine;
import dev.neki.planner.plan.Step;
import dev.neki.planner.sql.SqlWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the {@link RouterRel.Apply} nodes of {@link ExtractRoutineCalls}.
 *
 * @param planners gives a new planner for each query that is planned by itself
 * @param needs collects what the nodes need of the executor
 * @param kept gives the rows of a query that runs once at most, however often they are read
 */
record Applies(
        Workspace workspace,
        Supplier<ExtractRoutineCalls> planners,
        Set<Requirement> needs,
        BiFunction<Rel, List<Column>, Rel> kept) {
    /** The estimate for a function that returns a set. */
    private static final double SET_ROWS = 100;

    /** Returns the refusal for a call in a place from which the router cannot take it out. */
    static RefusalException cannotCall(String place) {
        return new RefusalException(
                "a function that the router runs cannot be called " + place,
                "Call it by itself in a FROM item, and use that item's columns.");
    }

    BoundRoutine bind(Scalar.Call call) {
        PlanOptions options = workspace.options();
        Catalog catalog = workspace.catalog();
        return new Binder(catalog, catalog.searchPath(options.searchPath(), options.role()), options.role())
                .routine(call, workspace.ids());
    }

    /** Calls a function for each row that meets the condition. Only a function that returns a set changes the number of rows. */
    Rel call(
            Rel input,
            Routine routine,
            List<Column> arguments,
            @Nullable Column condition,
            Step.RoutineCall.Shape shape,
            boolean ordinality,
            List<Column> results) {
        PgFunction function = routine.function();
        boolean isVolatile = function.volatility() == Volatility.VOLATILE;
        needs.add(Requirement.ROUTINE_CALLS);
        needs.add(isVolatile ? Requirement.VOLATILE_ROUTINE_CALLS : Requirement.HELD_SNAPSHOT);
        if (!Routine.queryArguments(function).isEmpty()) {
            // Such a function is declared volatile, and yet runs its query under the statement's snapshot.
            needs.add(Requirement.HELD_SNAPSHOT);
        }
        Footprint does = workspace.footprints().of(function);
        boolean seesLater = isVolatile || workspace.footprints().seesIsolation(function);
        if (!isVolatile && seesLater) {
            needs.add(Requirement.CLIENTS_ISOLATION);
        }
        boolean repeatable = !seesLater && !does.mayWrite() && !does.has(Footprint.Trait.VOLATILE);
        SortedMap<Integer, Column> parameters = new TreeMap<>();
        arguments.forEach(argument -> parameters.put(
                workspace.sideQueries().parameter(argument.type()).number(), argument));
        Operator right = new Operator(
                new Step.RoutineCall(routine, List.copyOf(parameters.keySet()), shape, ordinality, repeatable),
                results.stream()
                        .map(each -> new Field(
                                each.name(), workspace.translator().types().base(each.type())))
                        .toList(),
                function.returnsSet() ? SET_ROWS : 1);
        return new RouterRel.Apply(
                input, parameters, condition, right, results, !function.returnsSet(), false, function.volatility());
    }

    /** Joins each row with the rows that a lateral query gives for it. */
    Rel subplan(Rel input, Rel query, boolean outer) {
        Map<Column, Scalar.Parameter> parameters = parameters(Trees.freeColumns(query));
        Rel repeated = parameters.isEmpty() ? query : withVolatileSubqueriesKept(query);
        Operator right = alone(Trees.substitute(repeated, parameters), query.outputs());
        return new RouterRel.Apply(
                input, numbered(parameters), null, right, query.outputs(), outer, false, Trees.volatility(query));
    }

    /** Computes a subquery for each row that meets the condition, or only for the first if it reads no outer column. */
    Rel subquery(Rel input, Subquery subquery, @Nullable Column condition, Column value) {
        Map<Column, Scalar.Parameter> parameters = parameters(Trees.freeColumns(subquery));
        Subquery repeated =
                parameters.isEmpty() ? subquery : subquery.withQuery(withVolatileSubqueriesKept(subquery.query()));
        Subquery closed = (Subquery) Trees.substitute(repeated, parameters);
        ExtractRoutineCalls planner = plannerOf(closed.query());
        Rel query = planner.prepare(new PushFilters(workspace).apply(closed.query()), PruneColumns.neededBy(closed));
        Operator right = planner.lower(
                new Rel.Project(Rel.Values.ONE_ROW, List.of(new Assignment(value, closed.withQuery(query)))),
                List.of(value));
        return new RouterRel.Apply(
                input,
                numbered(parameters),
                condition,
                right,
                List.of(value),
                true,
                parameters.isEmpty(),
                Scalars.volatility(subquery));
    }

    /** Plans a query that starts only when its rows are needed. */
    Operator alone(Rel query, List<Column> outputs) {
        return plannerOf(query).plan(new PushFilters(workspace).apply(query), outputs);
    }

    /**
     * A query's operator, whose fields are the query's outputs, with each of a function's records replaced by its parts.
     *
     * @param fields for each output, the parts of that record, or none
     */
    record WithFields(Operator operator, List<List<Column>> fields) {}

    /** Does as {@link #alone}, for a query whose readers may select fields from its records. */
    WithFields aloneWithFields(Rel query, List<Column> outputs) {
        ExtractRoutineCalls planner = plannerOf(query);
        List<Column> known = outputs.stream()
                .flatMap(output -> planner.fieldsOf(output, query).stream())
                .toList();
        Rel tree = planner.prepare(new PushFilters(workspace).apply(query), Lists.concat(outputs, known));
        List<List<Column>> fields = Lists.of(outputs, output -> planner.fieldsOf(output, tree));
        List<Column> all = IntStream.range(0, outputs.size())
                .boxed()
                .flatMap(index ->
                        fields.get(index).isEmpty() ? Stream.of(outputs.get(index)) : fields.get(index).stream())
                .toList();
        return new WithFields(planner.lower(tree, all), fields);
    }

    /** Whether a function's values can be the elements of an array that a shard reads. */
    static boolean fitsInArray(Scalar call, Catalog catalog) {
        return catalog.type(call.type().oid()).kind() != PgType.Kind.PSEUDO
                && !catalog.baseType(call.type().oid()).isArray();
    }

    /** Returns {@code unnest(ARRAY(SELECT call))}, which a shard can expand beside other sets. */
    Scalar asUnnest(Scalar set) {
        PgType member = workspace.catalog().type(set.type().oid());
        if (!fitsInArray(set, workspace.catalog())) {
            throw cannotCall("beside another set, if it returns a set of records or arrays");
        }
        Assignment value = workspace.ids().assign("value", set);
        SqlType array = SqlType.of(member.array()).withCollation(set.type().collation());
        return workspace
                .expressions()
                .call(
                        "unnest",
                        new Subquery.Collect(
                                new Rel.Project(Rel.Values.ONE_ROW, List.of(value)), value.column(), array));
    }

    /** Returns some columns of the rows under other ids. */
    static Rel renamed(Rel rows, List<Column> columns, List<Column> names) {
        return new Rel.Project(
                rows,
                IntStream.range(0, names.size())
                        .mapToObj(index -> new Assignment(names.get(index), columns.get(index)))
                        .toList());
    }

    private ExtractRoutineCalls plannerOf(Rel query) {
        // A read that is a whole transaction, and runs no function in the router, has one snapshot anyway.
        boolean isPlainRead = workspace.sideQueries().isPlainRead()
                && !workspace.options().inTransaction()
                && !workspace.sideQueries().callsRoutines();
        if (workspace.localities().readsTables(query) && !isPlainRead) {
            needs.add(Requirement.HELD_SNAPSHOT);
        }
        return planners.get();
    }

    /** Postgres computes an uncorrelated subquery once for all outer rows, which shows if it is volatile. */
    private Rel withVolatileSubqueriesKept(Rel query) {
        return Trees.rewrite(query, node -> {
            if (!(node instanceof Subquery inner)
                    || !Trees.isClosed(inner.query())
                    || Trees.volatility(inner.query()) != Volatility.VOLATILE) {
                return node;
            }
            if (GateEffects.areIn(workspace, inner.query())) {
                throw GateEffects.refusal();
            }
            if (inner instanceof Subquery.Quantified test) {
                return test.withQuery(kept.apply(test.query(), test.columns()));
            }
            Assignment value = workspace.ids().assign("value", inner);
            return new Subquery.Single(
                    kept.apply(new Rel.Project(Rel.Values.ONE_ROW, List.of(value)), List.of(value.column())),
                    value.column());
        });
    }

    private Map<Column, Scalar.Parameter> parameters(Set<Column> outer) {
        Map<Column, Scalar.Parameter> parameters = new LinkedHashMap<>();
        for (Column column : outer) {
            if (!workspace.translator().types().canSend(column.type())) {
                throw SqlWriter.unnamedType(column);
            }
            parameters.put(column, workspace.sideQueries().parameter(column.type()));
        }
        return parameters;
    }

    private static SortedMap<Integer, Column> numbered(Map<Column, Scalar.Parameter> parameters) {
        SortedMap<Integer, Column> numbered = new TreeMap<>();
        parameters.forEach((column, parameter) -> numbered.put(parameter.number(), column));
        return numbered;
    }
}
