package dev.neki.planner.naming;

import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Case;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Collate;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.JsonAggregate;
import dev.neki.parser.ast.JsonExpression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.parser.ast.Values;
import dev.neki.parser.ast.XmlExpression;
import java.util.Locale;
import java.util.Optional;

/** Finds the name that Postgres takes from an expression, by its syntax alone. */
public final class ExpressionNames {
    private static final String NAMELESS = "?column?";

    private ExpressionNames() {}

    public static String of(Expression expression) {
        return strong(expression).or(() -> weak(expression)).orElse(NAMELESS);
    }

    private static Optional<String> weak(Expression expression) {
        return switch (expression) {
            case Cast cast -> Optional.of(cast.type().name().name());
            case Case choice -> Optional.of("case");
            case Collate collate -> weak(collate.operand());
            case Indirection path -> weak(path.base());
            default -> Optional.empty();
        };
    }

    private static Optional<String> strong(Expression expression) {
        return switch (expression) {
            case ColumnRef column -> column.names().reversed().stream().findFirst();
            case Indirection path ->
                path.selectors().reversed().stream()
                        .filter(Selector.Field.class::isInstance)
                        .map(field -> ((Selector.Field) field).name())
                        .findFirst()
                        .or(() -> strong(path.base()));
            case FunctionCall call -> Optional.of(call.name().name());
            case KeywordCall call -> Optional.of(lower(call.kind()));
            case ValueFunction function -> Optional.of(lower(function.kind()));
            case Cast cast -> strong(cast.operand());
            case Collate collate -> strong(collate.operand());
            case Case choice -> Optional.ofNullable(choice.otherwise()).flatMap(ExpressionNames::strong);
            case ArrayConstructor array -> Optional.of("array");
            case RowConstructor row -> Optional.of("row");
            case Subquery subquery ->
                Optional.of(subquery.kind() == Subquery.Kind.SCALAR ? first(subquery.query()) : lower(subquery.kind()));
            case XmlExpression xml -> Optional.of(xml(xml));
            case JsonExpression json -> Optional.of(json(json)).filter(name -> !name.equals(NAMELESS));
            default -> Optional.empty();
        };
    }

    private static String first(Query query) {
        return switch (query) {
            case Values values -> "column1";
            case SetOperation operation -> first(operation.operands().getFirst());
            case Select select ->
                select.items().stream()
                        .findFirst()
                        .map(item -> item.alias() == null ? of(item.expression()) : item.alias())
                        .orElse(NAMELESS);
        };
    }

    private static String xml(XmlExpression xml) {
        return switch (xml) {
            case XmlExpression.Element element -> "xmlelement";
            case XmlExpression.Forest forest -> "xmlforest";
            case XmlExpression.Parse parse -> "xmlparse";
            case XmlExpression.Instruction instruction -> "xmlpi";
            case XmlExpression.Root root -> "xmlroot";
            case XmlExpression.Serialize text -> "xmlserialize";
        };
    }

    private static String json(JsonExpression json) {
        return switch (json) {
            case JsonExpression.ObjectOf object -> "json_object";
            case JsonExpression.ArrayOf array -> "json_array";
            case JsonExpression.ArrayOfQuery array -> "json_array";
            case JsonAggregate.ObjectAggregate object -> "json_objectagg";
            case JsonAggregate.ArrayAggregate array -> "json_arrayagg";
            case JsonExpression.Parse parse -> "json";
            case JsonExpression.Scalar scalar -> "json_scalar";
            case JsonExpression.Serialize text -> "json_serialize";
            case JsonExpression.PathQuery query -> lower(query.kind());
            case JsonExpression.IsJson test -> NAMELESS;
        };
    }

    private static String lower(Enum<?> keyword) {
        return keyword.name().toLowerCase(Locale.ROOT);
    }
}
