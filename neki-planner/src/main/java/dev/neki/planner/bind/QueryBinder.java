package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Values;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Rel.SetOperation.Branch;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Binds a whole query or write that stands in the scope {@code outer}. */
record QueryBinder(Scope outer) {
    BoundQuery statement(Statement statement) {
        return switch (statement) {
            case Query query -> query(query);
            case Modification write ->
                CommonTables.around(
                        outer.child(),
                        write.with(),
                        scope -> new ModificationBinder(scope, FromClause.NONE).bind(write));
            default -> throw new BindException(BindException.SYNTAX_ERROR, "only queries and writes can be bound");
        };
    }

    BoundQuery query(Query query) {
        return bind(query, false, anchor -> {});
    }

    /** Binds a query whose bare literals and parameters take their types from what surrounds it. */
    BoundQuery untyped(Query query) {
        return bind(query, true, anchor -> {});
    }

    /** Does the same for a SELECT whose FROM clause starts with other rows. */
    BoundQuery untyped(Select select, FromClause first) {
        return outer.binding()
                .deeper(() -> CommonTables.around(
                        outer.child(), select.with(), scope -> new SelectBinder(scope, select, true).bind(first)));
    }

    /** Binds a query, and if it is a set operation shows {@code anchor} all before its last operand. */
    BoundQuery bind(Query query, boolean leaveUntyped, Consumer<BoundQuery> anchor) {
        return outer.binding()
                .deeper(() -> CommonTables.around(outer.child(), query.with(), scope -> switch (query) {
                    case Select select -> new SelectBinder(scope, select, leaveUntyped).bind(FromClause.NONE);
                    case Values values -> SelectBinder.finish(scope, values(scope, values), query.clauses());
                    case SetOperation operation ->
                        SelectBinder.finish(scope, combine(scope, operation, anchor), query.clauses());
                }));
    }

    /** Returns the query with these values, each made from one of its columns, as its columns. */
    static BoundQuery converted(Binding binding, BoundQuery query, List<Scalar> values) {
        if (values.equals(query.columns())) {
            return query;
        }
        List<Assignment> assignments = IntStream.range(0, values.size())
                .mapToObj(index -> values.get(index) instanceof Column column
                        ? Assignment.identity(column)
                        : binding.ids().assign(query.names().get(index), values.get(index)))
                .toList();
        Rel project =
                new Rel.Project(query.rel(), assignments.stream().distinct().toList());
        return new BoundQuery(project, Assignment.columns(assignments), query.names());
    }

    private static BoundQuery values(Scope scope, Values values) {
        NameBinder names = new NameBinder(new ExpressionBinder(scope));
        List<List<Scalar>> rows = new ArrayList<>();
        for (List<Expression> row : values.rows()) {
            rows.add(new ArrayList<>(names.spread(row)));
            if (rows.getLast().size() != rows.getFirst().size()) {
                throw new BindException(BindException.SYNTAX_ERROR, "VALUES lists must all be the same length");
            }
        }
        List<Column> columns = new ArrayList<>();
        for (int index = 0; index < rows.getFirst().size(); index++) {
            int position = index;
            Conversions.Unified unified = scope.binding()
                    .conversions()
                    .unify(rows.stream().map(row -> row.get(position)).toList(), "VALUES");
            for (int row = 0; row < rows.size(); row++) {
                rows.get(row).set(index, unified.values().get(row));
            }
            columns.add(scope.binding().ids().column("column" + (index + 1), unified.type()));
        }
        Rel rel = new Rel.Values(
                List.copyOf(columns), rows.stream().map(List::copyOf).toList());
        return new BoundQuery(
                rel, rel.outputs(), columns.stream().map(Column::name).toList());
    }

    private static BoundQuery combine(Scope scope, SetOperation operation, Consumer<BoundQuery> anchor) {
        List<Query> operands = operation.operands();
        if (!operation.clauses().locking().isEmpty()) {
            throw new BindException(
                    BindException.NOT_SUPPORTED, "FOR UPDATE is not allowed with UNION/INTERSECT/EXCEPT");
        }
        BoundQuery result = new QueryBinder(scope).untyped(operands.getFirst());
        for (int index = 1; index < operands.size(); index++) {
            if (index == operands.size() - 1) {
                anchor.accept(result);
            }
            BoundQuery next = new QueryBinder(scope).untyped(operands.get(index));
            result = combine(scope.binding(), operation, result, next, index > 1);
        }
        return result;
    }

    /** Types are settled for two operands at a time, so a chain is one node only while they stay the same. */
    private static BoundQuery combine(
            Binding binding, SetOperation operation, BoundQuery left, BoundQuery right, boolean chained) {
        String keyword = operation.kind().name();
        if (left.columns().size() != right.columns().size()) {
            throw new BindException(
                    BindException.SYNTAX_ERROR, "each " + keyword + " query must have the same number of columns");
        }
        List<Scalar> leftValues = new ArrayList<>();
        List<Scalar> rightValues = new ArrayList<>();
        List<Column> columns = new ArrayList<>();
        for (int index = 0; index < left.columns().size(); index++) {
            Conversions.Unified unified =
                    binding.conversions().unify(List.of(left.value(index), right.value(index)), keyword);
            leftValues.add(unified.values().getFirst());
            rightValues.add(unified.values().getLast());
            columns.add(binding.ids().column(left.names().get(index), unified.type()));
        }
        BoundQuery first = converted(binding, left, leftValues);
        BoundQuery second = converted(binding, right, rightValues);
        List<Branch> branches = new ArrayList<>(
                chained && first.rel() instanceof Rel.SetOperation chain
                        ? chain.branches()
                        : List.of(new Branch(first.rel(), first.columns())));
        branches.add(new Branch(second.rel(), second.columns()));
        Rel rel = new Rel.SetOperation(
                Rel.SetOperation.Kind.valueOf(keyword), operation.all(), List.copyOf(branches), List.copyOf(columns));
        return new BoundQuery(rel, rel.outputs(), left.names());
    }
}
