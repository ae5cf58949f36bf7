package dev.neki.planner.rewrite;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.Expressions;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Spells out the phases of an aggregate that has a combine function. SQL can neither get an aggregate's state nor set it, so the values are
 * collected in an array, and a recursive query calls the support function for each.
 *
 * <pre>
 * avg(embedding)    =&gt;    each shard:  state = fold(vector_accum, array_agg(ROW(embedding)))
 *                         then:        vector_avg(fold(vector_combine, array_agg(ROW(state))))
 * </pre>
 *
 * Valid if the client may call those functions as plain ones, and if the state loses nothing on its way between shards. An initial value
 * starts each partial state, which is right only if Postgres may do the same: for an aggregate that is PARALLEL SAFE.
 */
record AggregateFold(Workspace workspace, Scalar.AggregateCall call, PgFunction.Aggregate definition) {
    /** Returns the phases of a call over scattered rows, if they give exactly its result. */
    static Optional<AggregateFold> of(Workspace workspace, Scalar.AggregateCall call, Rel rows) {
        PgFunction function = workspace.catalog().function(call.function().oid());
        PgFunction.Aggregate definition = function.aggregate();
        if (definition == null
                || function.isBuiltIn()
                || definition.combineFunction() == 0
                || (definition.initialValue() != null && !function.parallelSafe())
                || !function.executors().isEmpty()
                || call.distinct()
                || call.arguments().isEmpty()
                || !call.notation().equals(Arguments.POSITIONAL)
                || !call.arguments().stream().map(Scalar::type).allMatch(AggregateFold::hasPlainCollation)) {
            return Optional.empty();
        }
        Catalog catalog = workspace.catalog();
        Rel whole = new Rel.Aggregate(
                rows, List.of(), List.of(), List.of(workspace.ids().assign("result", call)));
        boolean valid = travelsExactly(catalog.type(definition.stateType()), catalog)
                && definition.functions().allMatch(oid -> isPlainFunction(catalog.function(oid), function, catalog))
                && (definition.finalFunction() == 0
                        || catalog.function(definition.finalFunction())
                                        .argumentTypes()
                                        .size()
                                == 1)
                && RowWise.isSelfContained(whole, workspace)
                && workspace
                        .localities()
                        .of(whole)
                        .hosts()
                        .equals(workspace.localities().of(rows).hosts());
        return valid ? Optional.of(new AggregateFold(workspace, call, definition)) : Optional.empty();
    }

    private static boolean hasPlainCollation(SqlType type) {
        return type.collation() == 0 || type.collation() == SqlType.DEFAULT_COLLATION;
    }

    /** A type without a binary form may print fewer digits than it holds, as PostGIS's {@code box3d} does. */
    private static boolean travelsExactly(PgType type, Catalog catalog) {
        if (type.isArray()) {
            return travelsExactly(catalog.type(type.element()), catalog);
        }
        return switch (type.kind()) {
            case BASE, ENUM, RANGE, MULTIRANGE -> type.binary() && !type.holdsObjectNames();
            case COMPOSITE ->
                catalog.relation(type.relation()).columns().stream()
                        .allMatch(column -> travelsExactly(catalog.type(column.type()), catalog));
            case DOMAIN, PSEUDO -> false;
        };
    }

    /** Postgres checks the rights to a support function as the aggregate's owner, and one in C may insist on being called by an aggregate. */
    private static boolean isPlainFunction(PgFunction support, PgFunction aggregate, Catalog catalog) {
        boolean worksAlone = switch (support.language()) {
            case "sql", "plpgsql" -> true;
            case "internal" -> support.isBuiltIn() && !support.name().equals("int4_avg_combine");
            default -> "vector".equals(support.extension());
        };
        return worksAlone
                && support.volatility() == Volatility.IMMUTABLE
                && support.executors().isEmpty()
                && (support.isBuiltIn() || support.schema().equals(aggregate.schema()))
                && support.variadic() == 0
                && support.argumentTypes().stream()
                        .noneMatch(type -> catalog.type(type).kind() == PgType.Kind.PSEUDO)
                // A call by name must find this very function.
                && catalog.functions(support.name()).stream().allMatch(other -> other.defaultCount() == 0);
    }

    /** Returns the aggregate that collects a shard's inputs. */
    Scalar inputs() {
        PgFunction transition = function(definition.transitionFunction());
        List<Scalar> values = IntStream.range(0, call.arguments().size())
                .mapToObj(index -> workspace
                        .expressions()
                        .cast(
                                call.arguments().get(index),
                                SqlType.of(transition.argumentTypes().get(index + 1))))
                .toList();
        return collected(transition, values, Stream.ofNullable(call.filter()).toList());
    }

    /** Returns the state after those inputs. */
    Scalar state(Column inputs) {
        return folded(function(definition.transitionFunction()), inputs);
    }

    /** Returns the aggregate that collects the shards' states. */
    Scalar states(Column state) {
        return collected(function(definition.combineFunction()), List.of(state), List.of());
    }

    /** Returns the call's value, given those states. */
    Scalar result(Column states) {
        Scalar state = folded(function(definition.combineFunction()), states);
        return definition.finalFunction() == 0
                ? state
                : new Scalar.Call(
                        Expressions.reference(function(definition.finalFunction())), List.of(state), call.type());
    }

    /** Postgres passes over the rows in which a strict function would get a NULL. */
    private Scalar collected(PgFunction step, List<Scalar> values, List<Scalar> filters) {
        Expressions build = workspace.expressions();
        Scalar.AggregateCall all =
                (Scalar.AggregateCall) build.call("array_agg", new Scalar.Row(values, List.of(), SqlType.RECORD));
        List<Scalar> tests = step.strict()
                ? Lists.concat(filters, List.of(build.operator("=", build.call("num_nulls", values), Bounds.of(0))))
                : filters;
        return tests.isEmpty() ? all : all.withFilter(Guards.inOrder(tests));
    }

    /** Without an initial value, the first input of a strict function becomes the state. */
    private Scalar folded(PgFunction step, Column items) {
        TypeNames names = new TypeNames(workspace.catalog());
        String stateType = names.name(definition.stateType());
        List<Integer> types = step.argumentTypes();
        String fields = IntStream.range(1, types.size())
                .mapToObj(index -> "v" + index + " " + names.name(types.get(index)))
                .collect(Collectors.joining(", "));
        String next = IntStream.range(1, types.size())
                .mapToObj(index -> ", v" + index)
                .collect(Collectors.joining("", TypeNames.qualified(step.schema(), step.name()) + "(state", ")"));
        String initial = definition.initialValue();
        String sql = """
                (SELECT (WITH RECURSIVE fold (next, state) AS (SELECT 1, %s UNION ALL \
                SELECT next OPERATOR(pg_catalog.+) 1, %s FROM fold, pg_catalog.unnest(items[next:next]) AS item (%s)) \
                SELECT state FROM fold WHERE next OPERATOR(pg_catalog.>) COALESCE(pg_catalog.cardinality(items), 0)) FROM (SELECT\s""".formatted(
                (initial == null ? "NULL" : Quoting.string(initial)) + "::" + stateType,
                step.strict() && initial == null
                        ? "CASE WHEN next OPERATOR(pg_catalog.=) 1 THEN v1::%s ELSE %s END".formatted(stateType, next)
                        : next,
                fields);
        PgType state = workspace.catalog().type(definition.stateType());
        return new Scalar.Opaque(
                Template.builder()
                        .text(sql)
                        .operand(items)
                        .text(") AS given (items))")
                        .build(),
                SqlType.of(state.oid()).withCollation(state.collation()),
                Volatility.IMMUTABLE);
    }

    private PgFunction function(int oid) {
        return workspace.catalog().function(oid);
    }
}
