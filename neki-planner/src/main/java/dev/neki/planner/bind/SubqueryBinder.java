package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.InSubquery;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quantifier;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.SubqueryComparison;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery.Collect;
import dev.neki.planner.bound.Subquery.Exists;
import dev.neki.planner.bound.Subquery.Quantified;
import dev.neki.planner.bound.Subquery.Single;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Binds queries that stand in expressions. */
record SubqueryBinder(ExpressionBinder expressions) {
    Scalar value(Subquery subquery) {
        BoundQuery query = query(subquery.query());
        return switch (subquery.kind()) {
            case EXISTS -> new Exists(withoutVolatileOutputs(query.rel()));
            case SCALAR -> new Single(query.rel(), onlyColumn(query));
            case ARRAY ->
                new Collect(
                        query.rel(),
                        onlyColumn(query),
                        arrayOf(onlyColumn(query).type()));
        };
    }

    /** Postgres does not compute the select list of a plain EXISTS. The columns that it names stay, since they need privileges. */
    private static Rel withoutVolatileOutputs(Rel query) {
        if (!(query instanceof Rel.Project project)
                || project.input() instanceof Rel.Aggregate
                || project.input() instanceof Rel.Window) {
            return query;
        }
        List<Scalar> values = Lists.of(project.assignments(), Assignment::value);
        if (values.stream().noneMatch(Scalars::isVolatile) || values.stream().anyMatch(Scalars::returnsSet)) {
            return query;
        }
        return Rel.Project.keeping(
                project.input(),
                values.stream()
                        .flatMap(value -> Trees.freeColumns(value).stream())
                        .filter(project.input().outputs()::contains)
                        .toList());
    }

    Scalar in(InSubquery in) {
        Scalar test = compare(in.operand(), QualifiedName.of("="), false, in.query());
        return in.negated() ? new Scalar.Not(test) : test;
    }

    Scalar quantified(SubqueryComparison test) {
        return compare(test.left(), test.operator(), test.quantifier() == Quantifier.ALL, test.query());
    }

    /** Binds {@code (a, b) = (SELECT x, y)} as {@code (SELECT (a, b) = (x, y))}. */
    Scalar comparedWithRow(RowConstructor row, QualifiedName operator, Query syntax) {
        BoundQuery query = query(syntax);
        List<Scalar> fields = expressions.bind(row).children();
        Scalar comparison = new ComparisonBinder(expressions).rows(operator, fields, List.copyOf(query.columns()));
        return single(query.rel(), expressions.binding().ids().assign("matches", comparison));
    }

    BoundQuery query(Query query) {
        return new QueryBinder(expressions.scope()).query(query);
    }

    static Scalar single(Rel rows, Assignment value) {
        return new Single(new Rel.Project(rows, List.of(value)), value.column());
    }

    static Column onlyColumn(BoundQuery query) {
        if (query.columns().size() != 1) {
            throw new BindException(BindException.SYNTAX_ERROR, "subquery must return only one column");
        }
        return query.columns().getFirst();
    }

    private Scalar compare(Expression left, QualifiedName operator, boolean all, Query syntax) {
        BoundQuery query = query(syntax);
        Scalar value = expressions.bind(left);
        List<Scalar> values = left instanceof RowConstructor ? value.children() : List.of(value);
        List<Scalar.Operation> pairs =
                new ComparisonBinder(expressions).pairs(operator, values, List.copyOf(query.columns()));
        BoundQuery converted = QueryBinder.converted(
                expressions.binding(),
                query,
                pairs.stream().map(pair -> pair.operands().getLast()).toList());
        return new Quantified(
                pairs.stream().map(pair -> pair.operands().getFirst()).toList(),
                pairs.stream().map(Scalar.Operation::operator).toList(),
                all,
                converted.rel(),
                converted.columns());
    }

    private SqlType arrayOf(SqlType element) {
        if (!element.isInferred()) {
            return element;
        }
        PgType type = expressions.binding().catalog().type(element.oid());
        return new SqlType(type.array() != 0 ? type.array() : type.oid(), element.modifier(), element.collation());
    }
}
