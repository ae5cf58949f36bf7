package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Case;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalar.Case.When;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Binds the constructs that bring values to one type: casts, CASE, ARRAY, COALESCE and the like. */
record ConstructorBinder(ExpressionBinder expressions) {
    /** A simple CASE repeats its operand in each branch only while that is this small. */
    private static final int MAX_REPEATED_NODES = 16;

    private static final QualifiedName EQUALS = QualifiedName.of("=");

    Scalar cast(Cast cast) {
        TypeBinder types = new TypeBinder(expressions.binding());
        SqlType target = types.type(cast.type());
        if (!types.isFullyKnown(cast.type())) {
            return new DocumentBinder(expressions).opaque(cast, target);
        }
        Scalar value = cast.operand() instanceof ArrayConstructor array && rules().element(target.oid()) != 0
                ? typedArray(array, rules().base(target))
                : expressions.bind(cast.operand());
        return conversions().cast(new HiddenClocks(expressions.binding()).beforeCast(value, target), target);
    }

    Scalar array(ArrayConstructor array) {
        if (array.elements().isEmpty()) {
            throw new BindException("42P18", "cannot determine type of empty array");
        }
        Conversions.Unified elements = conversions().unify(expressions.bindAll(array.elements()), "ARRAY");
        SqlType element = elements.type();
        int own = element.isInferred() ? rules().catalog().type(element.oid()).array() : 0;
        SqlType type = new SqlType(own != 0 ? own : element.oid(), element.modifier(), element.collation());
        return new Scalar.ArrayOf(elements.values(), type);
    }

    Scalar keyword(KeywordCall call) {
        return switch (call.kind()) {
            case COALESCE -> choose(Scalar.Choice.Kind.COALESCE, call);
            case GREATEST -> choose(Scalar.Choice.Kind.GREATEST, call);
            case LEAST -> choose(Scalar.Choice.Kind.LEAST, call);
            case NULLIF -> nullIf(expressions.bindAll(call.arguments()));
            case GROUPING ->
                new CallBinder(expressions)
                        .aggregated("grouping", new Scalar.Grouping(expressions.bindAll(call.arguments())));
            case MERGE_ACTION -> new DocumentBinder(expressions).opaque(call, SqlType.TEXT);
            case XMLCONCAT -> new DocumentBinder(expressions).opaque(call, SqlType.of(Oid.XML));
        };
    }

    Scalar choice(Case choice) {
        Scalar operand = choice.operand() == null ? null : conversions().settle(expressions.bind(choice.operand()));
        List<Scalar> conditions = new ArrayList<>();
        List<Scalar> results = new ArrayList<>();
        for (Case.When when : choice.whens()) {
            conditions.add(
                    operand == null
                            ? expressions.condition(when.condition(), "CASE/WHEN")
                            : equality(List.of(operand, expressions.bind(when.condition()))));
            results.add(expressions.bind(when.result()));
        }
        results.addFirst(expressions.bind(choice.otherwise() == null ? Literal.NULL : choice.otherwise()));
        Conversions.Unified unified = conversions().unify(results, "CASE");
        List<When> branches = IntStream.range(0, conditions.size())
                .mapToObj(index ->
                        new When(conditions.get(index), unified.values().get(index + 1)))
                .toList();
        Scalar.Case searched = new Scalar.Case(branches, unified.values().getFirst(), unified.type());
        return operand == null || isRepeatable(operand) ? searched : simple(operand, searched);
    }

    private static Scalar simple(Scalar operand, Scalar.Case searched) {
        Template.Builder text = Template.builder().text("CASE ").operand(operand);
        Volatility volatility = Volatility.STABLE;
        for (When when : searched.branches()) {
            Scalar.Operation test = (Scalar.Operation) when.condition();
            volatility = Scalars.worse(volatility, test.operator().function().volatility());
            text.text(" WHEN ")
                    .operand(test.operands().getLast())
                    .text(" THEN ")
                    .operand(when.result());
        }
        text.text(" ELSE ").operand(searched.otherwise()).text(" END");
        return new Scalar.Opaque(text.build(), searched.type(), volatility);
    }

    private static boolean isRepeatable(Scalar operand) {
        int[] nodes = {0};
        return !Scalars.any(operand, node -> ++nodes[0] > MAX_REPEATED_NODES)
                && !Scalars.hasSubquery(operand)
                && !Scalars.isVolatile(operand);
    }

    private Scalar typedArray(ArrayConstructor array, SqlType type) {
        List<Scalar> elements = new ArrayList<>();
        for (Expression element : array.elements()) {
            elements.add(
                    element instanceof ArrayConstructor inner
                            ? expressions.binding().deeper(() -> typedArray(inner, type))
                            : expressions.bind(element));
        }
        boolean nested = elements.stream()
                .anyMatch(each -> each.type().isInferred()
                        && rules().catalog().type(each.type().oid()).isArray());
        SqlType each = nested ? type : SqlType.of(rules().element(type.oid())).withModifier(type.modifier());
        List<Scalar> converted =
                elements.stream().map(value -> conversions().cast(value, each)).toList();
        return new Scalar.ArrayOf(
                converted, rules().derived(type.oid(), converted).withModifier(type.modifier()));
    }

    private Scalar choose(Scalar.Choice.Kind kind, KeywordCall call) {
        Conversions.Unified unified = conversions().unify(expressions.bindAll(call.arguments()), kind.name());
        return new Scalar.Choice(kind, unified.values(), unified.type());
    }

    private Scalar nullIf(List<Scalar> arguments) {
        Scalar.Operation test = equality(arguments);
        SqlType first = test.operands().getFirst().type();
        SqlType type = rules().derived(test.operator().oid() == 0 ? 0 : first.oid(), test.operands());
        return new Scalar.NullIf(
                test.operator(),
                test.operands().getFirst(),
                test.operands().getLast(),
                type.withModifier(first.modifier()));
    }

    private Scalar.Operation equality(List<Scalar> operands) {
        return new ComparisonBinder(expressions).apply(EQUALS, operands);
    }

    private Conversions conversions() {
        return expressions.conversions();
    }

    private TypeRules rules() {
        return expressions.binding().rules();
    }
}
