package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Between;
import dev.neki.parser.ast.Case;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Collate;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.DistinctFrom;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.GroupingSet;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.InSubquery;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.IsTest;
import dev.neki.parser.ast.JsonExpression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Like;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Not;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Or;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.SubqueryComparison;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.parser.ast.XmlExpression;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalar.Is.Test;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Binds an expression, handing each family of syntax to the class that knows it. */
record ExpressionBinder(Scope scope) {
    Scalar bind(Expression expression) {
        return binding().deeper(() -> dispatch(expression));
    }

    List<Scalar> bindAll(List<Expression> expressions) {
        List<Scalar> bound = new ArrayList<>(expressions.size());
        for (Expression expression : expressions) {
            bound.add(bind(expression));
        }
        return bound;
    }

    /** Binds a Boolean, which is TRUE if it is absent. */
    Scalar condition(@Nullable Expression expression, String clause) {
        return expression == null ? Scalar.TRUE : conversions().condition(bind(expression), clause);
    }

    /** Returns a value for one more use: the same, unless it has a subquery, whose ids must not occur twice. */
    Scalar again(Scalar bound, Expression syntax) {
        return Scalars.hasSubquery(bound) ? bind(syntax) : bound;
    }

    Binding binding() {
        return scope.binding();
    }

    Conversions conversions() {
        return binding().conversions();
    }

    private Scalar dispatch(Expression expression) {
        return switch (expression) {
            case Literal literal -> literal(literal);
            case Parameter parameter ->
                Optional.ofNullable(binding().variables())
                        .flatMap(variables -> variables.find(List.of("$" + parameter.number())))
                        .orElseGet(() -> new NameBinder(this).parameter(parameter.number()));
            case ColumnRef reference ->
                new VariableBinder(scope).variable(reference).orElseGet(() -> new NameBinder(this).column(reference));
            case Indirection indirection -> new NameBinder(this).indirection(indirection);
            case And and -> new Scalar.And(conditions(and.operands(), "AND"));
            case Or or -> new Scalar.Or(conditions(or.operands(), "OR"));
            case Not not -> new Scalar.Not(condition(not.operand(), "NOT"));
            case IsTest test -> test(test);
            case OperatorCall call -> new ComparisonBinder(this).operator(call);
            case Between between -> new ComparisonBinder(this).between(between);
            case Like like -> new ComparisonBinder(this).like(like);
            case InList list -> new ComparisonBinder(this).in(list);
            case DistinctFrom test -> new ComparisonBinder(this).distinct(test);
            case ArrayComparison comparison -> new ComparisonBinder(this).withArray(comparison);
            case Subquery subquery ->
                scope.level().subquery(subquery, () -> subqueries().value(subquery));
            case InSubquery in -> scope.level().subquery(in, () -> subqueries().in(in));
            case SubqueryComparison test ->
                scope.level().subquery(test, () -> subqueries().quantified(test));
            case FunctionCall call ->
                ClockCalls.unwrap(call)
                        .map(inner -> ClockCalls.isClock(inner)
                                ? binding().routerTime(bind(inner))
                                : binding().withRouterTime(bind(inner)))
                        .orElseGet(() -> new CallBinder(this).call(call));
            case ValueFunction function -> new CallBinder(this).sessionValue(function);
            case KeywordCall call -> new ConstructorBinder(this).keyword(call);
            case Case choice -> new ConstructorBinder(this).choice(choice);
            case Cast cast -> new ConstructorBinder(this).cast(cast);
            case ArrayConstructor array -> new ConstructorBinder(this).array(array);
            case RowConstructor row ->
                new Scalar.Row(new NameBinder(this).spread(row.fields()), List.of(), SqlType.RECORD);
            case Collate collate -> collate(collate);
            case JsonExpression json -> new DocumentBinder(this).json(json);
            case XmlExpression xml -> new DocumentBinder(this).xml(xml);
            case CurrentOf current when binding().isAnalysis() -> Scalar.TRUE;
            case CurrentOf current ->
                throw BindException.refusal(
                        "WHERE CURRENT OF cannot be used here",
                        "Declare the cursor FOR UPDATE and use it in a plain UPDATE or DELETE, or name the row by its key.");
            case DefaultValue value -> throw misplaced("DEFAULT");
            case GroupingSet set -> throw misplaced("a grouping set");
            case NamedArgument argument -> throw misplaced("a named argument");
        };
    }

    private SubqueryBinder subqueries() {
        return new SubqueryBinder(this);
    }

    private List<Scalar> conditions(List<Expression> operands, String operator) {
        List<Scalar> bound = new ArrayList<>(operands.size());
        for (Expression operand : operands) {
            bound.add(condition(operand, operator));
        }
        return List.copyOf(bound);
    }

    private Scalar literal(Literal literal) {
        SqlType type = switch (literal.kind()) {
            case INTEGER -> SqlType.INTEGER;
            case BIGINT -> SqlType.BIGINT;
            case NUMERIC -> SqlType.NUMERIC;
            case BOOLEAN -> SqlType.BOOLEAN;
            case BIT_STRING -> SqlType.of(Oid.BIT);
            case STRING, NULL -> SqlType.LITERAL;
        };
        int position = binding().isOriginal() ? literal.position().offset() : -1;
        return new Scalar.Constant(literal.kind() == Literal.Kind.NULL ? null : literal.value(), type, position);
    }

    private Scalar test(IsTest test) {
        boolean not = test.negated();
        return switch (test.kind()) {
            case NULL -> new Scalar.Is(bind(test.operand()), not ? Test.NOT_NULL : Test.NULL);
            case UNKNOWN -> new Scalar.Is(condition(test.operand(), "IS UNKNOWN"), not ? Test.NOT_NULL : Test.NULL);
            case TRUE -> new Scalar.Is(condition(test.operand(), "IS TRUE"), not ? Test.NOT_TRUE : Test.TRUE);
            case FALSE -> new Scalar.Is(condition(test.operand(), "IS FALSE"), not ? Test.NOT_FALSE : Test.FALSE);
            case DOCUMENT -> new DocumentBinder(this).opaque(test, SqlType.BOOLEAN);
        };
    }

    private Scalar collate(Collate collate) {
        Scalar value = bind(collate.operand());
        SqlType type = value.type();
        if (type.isInferred()
                && type.oid() != Oid.UNKNOWN
                && binding().rules().plain(type.oid()).collation() == 0) {
            throw new BindException(
                    BindException.DATATYPE_MISMATCH,
                    "collations are not supported by type " + binding().rules().describe(type.oid()));
        }
        return new Scalar.Collate(value, type.withCollation(new TypeBinder(binding()).collation(collate.collation())));
    }

    private static BindException misplaced(String what) {
        return new BindException(BindException.SYNTAX_ERROR, what + " is not allowed in this context");
    }
}
