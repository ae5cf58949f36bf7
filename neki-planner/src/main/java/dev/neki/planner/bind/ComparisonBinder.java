package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.Between;
import dev.neki.parser.ast.DistinctFrom;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.InList;
import dev.neki.parser.ast.Like;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quantifier;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Subquery;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Binds operators, and the syntax that abbreviates them. */
record ComparisonBinder(ExpressionBinder expressions) {
    private static final QualifiedName EQUALS = QualifiedName.of("=");

    Scalar operator(OperatorCall call) {
        Expression left = call.left();
        if (left == null) {
            return apply(call.operator(), List.of(expressions.bind(call.right())));
        }
        if (left instanceof RowConstructor row
                && call.right() instanceof Subquery subquery
                && subquery.kind() == Subquery.Kind.SCALAR) {
            return new SubqueryBinder(expressions).comparedWithRow(row, call.operator(), subquery.query());
        }
        Scalar first = expressions.bind(left);
        Scalar second = expressions.bind(call.right());
        return left instanceof RowConstructor && call.right() instanceof RowConstructor
                ? rows(call.operator(), first.children(), second.children())
                : apply(call.operator(), List.of(first, second));
    }

    Scalar between(Between between) {
        Scalar ascending = range(between, between.low(), between.high());
        if (!between.symmetric()) {
            return ascending;
        }
        List<Scalar> either = List.of(ascending, range(between, between.high(), between.low()));
        return between.negated() ? new Scalar.And(either) : new Scalar.Or(either);
    }

    Scalar like(Like like) {
        String symbol = switch (like.kind()) {
            case LIKE -> "~~";
            case ILIKE -> "~~*";
            case SIMILAR_TO -> "~";
        };
        Expression pattern = like.pattern();
        boolean similar = like.kind() == Like.Kind.SIMILAR_TO;
        if (similar || like.escape() != null) {
            List<Expression> arguments = like.escape() == null ? List.of(pattern) : List.of(pattern, like.escape());
            pattern = FunctionCall.of(QualifiedName.system(similar ? "similar_to_escape" : "like_escape"), arguments);
        }
        return operator(OperatorCall.of(like.operand(), (like.negated() ? "!" : "") + symbol, pattern));
    }

    Scalar withArray(ArrayComparison comparison) {
        Scalar value = expressions.bind(comparison.left());
        Scalar array = expressions.bind(comparison.array());
        String schema = expressions.binding().schemaOf(comparison.operator());
        boolean all = comparison.quantifier() == Quantifier.ALL;
        return expressions
                .binding()
                .operators()
                .applyToArray(schema, comparison.operator().name(), all, value, array);
    }

    /** Items that use no column of this query form one array if they have a common type; the rest compare singly. */
    Scalar in(InList list) {
        QualifiedName operator = QualifiedName.of(list.negated() ? "<>" : "=");
        Scalar value = expressions.bind(list.operand());
        List<Scalar> items = expressions.bindAll(list.items());
        List<Scalar> fixed = items.stream().filter(this::isFixed).toList();
        int array = fixed.size() > 1 ? commonArray(value, fixed) : 0;
        List<Scalar> terms = new ArrayList<>();
        if (array != 0) {
            TypeRules rules = expressions.binding().rules();
            List<Scalar> elements = fixed.stream()
                    .map(item -> expressions.conversions().implicit(item, rules.element(array)))
                    .toList();
            Scalar values = new Scalar.ArrayOf(
                    elements, rules.derived(array, elements).withModifier(Conversions.commonModifier(elements)));
            terms.add(
                    expressions.binding().operators().applyToArray("", operator.name(), list.negated(), value, values));
        }
        for (Scalar item : items) {
            if (array == 0 || !isFixed(item)) {
                Scalar left = terms.isEmpty() ? value : expressions.again(value, list.operand());
                terms.add(
                        isConstructed(left) && isConstructed(item)
                                ? rows(operator, left.children(), item.children())
                                : apply(operator, List.of(left, item)));
            }
        }
        return list.negated() ? Scalars.and(terms) : Scalars.or(terms);
    }

    Scalar distinct(DistinctFrom test) {
        Scalar left = expressions.bind(test.left());
        Scalar right = expressions.bind(test.right());
        boolean againstNull = test.right().equals(Literal.NULL) || test.left().equals(Literal.NULL);
        Scalar other = test.right().equals(Literal.NULL) ? left : right;
        if (againstNull && !isRowValued(other)) {
            return new Scalar.Is(other, test.negated() ? Scalar.Is.Test.NULL : Scalar.Is.Test.NOT_NULL);
        }
        List<Scalar.Operation> comparisons =
                test.left() instanceof RowConstructor && test.right() instanceof RowConstructor
                        ? pairs(EQUALS, left.children(), right.children())
                        : List.of(apply(EQUALS, List.of(left, right)));
        Scalar differs = Scalars.or(comparisons.stream()
                .<Scalar>map(each -> new Scalar.DistinctFrom(
                        each.operator(),
                        each.operands().getFirst(),
                        each.operands().getLast()))
                .toList());
        return test.negated() ? new Scalar.Not(differs) : differs;
    }

    Scalar.Operation apply(QualifiedName operator, List<Scalar> operands) {
        return expressions
                .binding()
                .operators()
                .apply(expressions.binding().schemaOf(operator), operator.name(), operands);
    }

    List<Scalar.Operation> pairs(QualifiedName operator, List<Scalar> left, List<Scalar> right) {
        if (left.size() != right.size()) {
            throw new BindException(BindException.SYNTAX_ERROR, "unequal number of entries in row expressions");
        }
        return IntStream.range(0, left.size())
                .mapToObj(index -> apply(operator, List.of(left.get(index), right.get(index))))
                .toList();
    }

    Scalar rows(QualifiedName operator, List<Scalar> left, List<Scalar> right) {
        List<Scalar.Operation> pairs = pairs(operator, left, right);
        if (pairs.isEmpty()) {
            throw new BindException(BindException.NOT_SUPPORTED, "cannot compare rows of zero length");
        }
        if (pairs.size() == 1 || operator.name().equals("=")) {
            return Scalars.and(List.copyOf(pairs));
        }
        if (operator.name().equals("<>")) {
            return Scalars.or(List.copyOf(pairs));
        }
        String schema = expressions.binding().schemaOf(operator);
        String symbol = schema.isEmpty()
                ? operator.name()
                : "OPERATOR(" + Quoting.identifier(schema) + "." + operator.name() + ")";
        Template.Builder text = Template.builder();
        for (int side = 0; side < 2; side++) {
            text.text(side == 0 ? "ROW(" : ") " + symbol + " ROW(");
            for (int index = 0; index < pairs.size(); index++) {
                text.text(index == 0 ? "" : ", ")
                        .operand(pairs.get(index).operands().get(side));
            }
        }
        Volatility volatility = pairs.stream()
                .map(pair -> pair.operator().function().volatility())
                .reduce(Volatility.IMMUTABLE, Scalars::worse);
        return new Scalar.Opaque(text.text(")").build(), SqlType.BOOLEAN, volatility);
    }

    private Scalar range(Between between, Expression low, Expression high) {
        boolean not = between.negated();
        List<Scalar> bounds = List.of(
                operator(OperatorCall.of(between.operand(), not ? "<" : ">=", low)),
                operator(OperatorCall.of(between.operand(), not ? ">" : "<=", high)));
        return not ? new Scalar.Or(bounds) : new Scalar.And(bounds);
    }

    private boolean isFixed(Scalar item) {
        return item instanceof Scalar.Constant
                || Trees.freeColumns(item).stream()
                        .noneMatch(expressions.scope().level().inputs()::contains);
    }

    private int commonArray(Scalar value, List<Scalar> items) {
        List<Integer> types = Stream.concat(Stream.of(value), items.stream())
                .map(each -> each.type().oid())
                .distinct()
                .toList();
        int common = expressions.binding().rules().reachableCommon(types).orElse(Oid.RECORD);
        return common == Oid.RECORD
                ? 0
                : expressions.binding().catalog().type(common).array();
    }

    private boolean isRowValued(Scalar value) {
        return value.type().oid() == Oid.RECORD
                || expressions.binding().rules().isComposite(value.type().oid());
    }

    private static boolean isConstructed(Scalar value) {
        return value instanceof Scalar.Row row
                && row.names().isEmpty()
                && row.type().oid() == Oid.RECORD;
    }
}
