package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgCast.Context;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.SizeEstimates;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Replaces calls of SQL functions by their queries: a scalar subquery for a value, and a relation for a call in FROM.
 *
 * <p>Not valid for a volatile query, which a subquery that uses no column would compute once for all rows.
 */
final class FunctionInliner {
    /** Functions that each call the next twice would otherwise grow without bound. */
    private static final int MAX_CALLS = 1000;

    private final Binding binding;
    private final Predicate<PgFunction> wanted;
    private final Set<Integer> active = new HashSet<>();
    private int calls;

    FunctionInliner(Binding binding, Predicate<PgFunction> wanted) {
        this.binding = binding;
        this.wanted = wanted;
    }

    Rel inline(Rel rel) {
        if (rel instanceof Rel.ViewScan view) {
            return view.withDefinition(inline(view.definition()));
        }
        if (rel instanceof Rel.FunctionScan scan
                && scan.items().size() == 1
                && scan.items().getFirst().call() instanceof Scalar.Call call) {
            Optional<Rel> rows = expand((Scalar.Call) call.map(this::inline), body -> table(scan, call, body));
            if (rows.isPresent()) {
                return rows.get();
            }
        }
        return rel.map(this::inline, this::inline);
    }

    Scalar inline(Scalar scalar) {
        Scalar mapped = scalar.map(this::inline);
        if (mapped instanceof Subquery subquery) {
            return subquery.withQuery(inline(subquery.query()));
        }
        return mapped instanceof Scalar.Call call
                        && call.arguments().stream().noneMatch(Scalars::returnsSet)
                        && call.type().oid() != Oid.RECORD
                ? expand(call, body -> value(call, body)).orElse(call)
                : mapped;
    }

    private <T> Optional<T> expand(Scalar.Call call, Function<FunctionBody, Optional<T>> use) {
        int oid = call.function().oid();
        if (oid == 0 || call.function().isBuiltIn() || !call.type().isInferred() || active.contains(oid)) {
            return Optional.empty();
        }
        PgFunction function = binding.catalog().function(oid);
        if (!runsAsCaller(function)
                || !wanted.test(function)
                || SizeEstimates.areNamedIn(function.body())
                || ++calls > MAX_CALLS) {
            return Optional.empty();
        }
        return FunctionBody.of(binding, function, call).flatMap(body -> {
            active.add(oid);
            Rel query = binding.deeper(() -> inline(body.query().rel()));
            active.remove(oid);
            return Trees.volatility(query) == Volatility.VOLATILE || readsSystemView(query)
                    ? Optional.empty()
                    : use.apply(new FunctionBody(
                            body.scope(), body.query().withRel(query), body.called(), body.computed()));
        });
    }

    /** The router replaces some of those, such as {@code pg_stat_activity}, in a statement's text, and so not in a body. */
    private boolean readsSystemView(Rel query) {
        return Trees.scans(query).stream()
                .map(scan -> binding.catalog().relation(scan.table().oid()))
                .anyMatch(relation -> relation.isSystem() && relation.kind() == Relation.Kind.VIEW);
    }

    private boolean runsAsCaller(PgFunction function) {
        return function.language().equals("sql")
                && !function.securityDefiner()
                && function.config().isEmpty()
                && function.variadic() == 0
                && binding.catalog().mayExecute(binding.role(), function);
    }

    private Optional<Scalar> value(Scalar.Call call, FunctionBody body) {
        if (body.computed().stream().anyMatch(argument -> Scalars.isVolatile(argument.value()))) {
            return Optional.empty();
        }
        Optional<List<RowShapes.Field>> shape = new RowShapes(binding).of(call.type());
        Optional<Scalar> result = shape.isEmpty() || yieldsWholeRow(call, body)
                ? converted(List.copyOf(body.query().columns()), List.of(call.type()))
                        .map(List::getFirst)
                : converted(
                                List.copyOf(body.query().columns()),
                                shape.get().stream().map(RowShapes.Field::type).toList())
                        .map(fields -> new Scalar.Row(fields, List.of(), call.type()));
        Optional<Assignment> named = result.map(
                value -> new Assignment(binding.ids().column(call.function().name(), call.type()), value));
        return call.function().returnsSet()
                ? named.flatMap(value -> set(body, value))
                : named.map(value -> SubqueryBinder.single(
                        body.whenCalled(firstRow(body.query().rel())), value));
    }

    /** A set in a select list is {@code unnest(ARRAY(query))}, unless its members are arrays, which that would flatten. */
    private Optional<Scalar> set(FunctionBody body, Assignment value) {
        PgType member = binding.catalog().type(value.column().type().oid());
        if (member.array() == 0 || binding.catalog().baseType(member.oid()).isArray()) {
            return Optional.empty();
        }
        Rel rows = new Rel.Project(body.whenCalled(body.query().rel()), List.of(value));
        SqlType array =
                SqlType.of(member.array()).withCollation(value.column().type().collation());
        return Optional.of(
                new Expressions(binding.catalog()).call("unnest", new Subquery.Collect(rows, value.column(), array)));
    }

    private Optional<Rel> table(Rel.FunctionScan scan, Scalar.Call call, FunctionBody body) {
        List<Column> outputs = scan.outputs().subList(0, scan.items().getFirst().width());
        List<Scalar> values = new ArrayList<>(body.query().columns());
        if (yieldsWholeRow(call, body)) {
            Scalar row = values.removeFirst();
            NameBinder names = new NameBinder(new ExpressionBinder(body.scope()));
            outputs.forEach(output -> names.field(row, output.name()).ifPresent(values::add));
        }
        return converted(values, outputs.stream().map(Column::type).toList()).map(results -> {
            // A function that returns no set yields one row, of nulls if its query finds none.
            Rel rows = call.function().returnsSet()
                    ? body.whenCalled(body.query().rel())
                    : new Rel.Join(
                            Rel.Join.Kind.LEFT,
                            Rel.Values.ONE_ROW,
                            body.whenCalled(firstRow(body.query().rel())),
                            Scalar.TRUE);
            List<Assignment> assignments = new ArrayList<>();
            results.forEach(result -> assignments.add(new Assignment(outputs.get(assignments.size()), result)));
            Rel project = new Rel.Project(rows, List.copyOf(assignments));
            return scan.ordinality() ? numbered(project, scan.outputs().getLast()) : project;
        });
    }

    private boolean yieldsWholeRow(Scalar.Call call, FunctionBody body) {
        List<Column> columns = body.query().columns();
        return columns.size() == 1
                && binding.rules().isComposite(call.type().oid())
                && columns.getFirst().type().oid() == call.type().oid();
    }

    private Optional<List<Scalar>> converted(List<Scalar> values, List<SqlType> types) {
        if (values.size() != types.size()) {
            return Optional.empty();
        }
        List<Scalar> results = new ArrayList<>();
        for (Scalar value : values) {
            SqlType type = types.get(results.size());
            if (!type.isInferred()
                    || !value.type().isInferred()
                    || !binding.rules().converts(value.type().oid(), type.oid(), Context.ASSIGNMENT)) {
                return Optional.empty();
            }
            Scalar result = binding.conversions().assign(value, type, "a function's result");
            boolean collates =
                    type.collation() != 0 && type.collation() != result.type().collation();
            results.add(collates ? new Scalar.Collate(result, type) : result);
        }
        return Optional.of(results);
    }

    private Rel numbered(Rel rows, Column ordinality) {
        Scalar call = new Expressions(binding.catalog()).rowNumber(List.of(), List.of());
        return new Rel.Window(rows, List.of(new Assignment(ordinality, call)));
    }

    private static Rel firstRow(Rel query) {
        return hasOneRow(query)
                ? query
                : new Rel.Limit(query, Scalar.Constant.of("1", SqlType.BIGINT), null, List.of());
    }

    private static boolean hasOneRow(Rel rel) {
        return switch (rel) {
            case Rel.Project project -> !project.returnsSet() && hasOneRow(project.input());
            case Rel.Aggregate aggregate ->
                aggregate.keys().isEmpty() && aggregate.groupingSets().isEmpty();
            case Rel.Values values -> values.rows().size() == 1;
            default -> false;
        };
    }
}
