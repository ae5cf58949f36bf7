package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.JsonAggregate;
import dev.neki.parser.ast.JsonClause;
import dev.neki.parser.ast.JsonExpression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.XmlExpression;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.naming.ExpressionNames;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Binds SQL/JSON, SQL/XML and other syntax that stays as it is written, around operands that are bound. */
record DocumentBinder(ExpressionBinder expressions) {
    /** A printed column whose name starts with a zero byte, which no SQL text can hold, and the operand's number. */
    private static final Pattern HOLE = Pattern.compile("\"\0(\\d+)\"");

    Scalar opaque(Node syntax, SqlType type) {
        return new Scalar.Opaque(template(syntax), type, Volatility.STABLE);
    }

    /** Prints the node, with each expression below it bound as an operand. */
    Template template(Node syntax) {
        List<Scalar> operands = new ArrayList<>();
        IdentityHashMap<Expression, Scalar> bound = new IdentityHashMap<>();
        String sql =
                syntax.mapChildren(child -> withHoles(child, operands, bound)).toSql();
        if (expressions.binding().isAnalysis()) {
            new DocumentOperands(expressions.binding().rules(), each -> Objects.requireNonNull(bound.get(each)))
                    .check(syntax);
        }
        Template.Builder template = Template.builder();
        Matcher hole = HOLE.matcher(sql);
        int end = 0;
        while (hole.find()) {
            template.text(sql.substring(end, hole.start())).operand(operands.get(Integer.parseInt(hole.group(1))));
            end = hole.end();
        }
        return template.text(sql.substring(end)).build();
    }

    Scalar xml(XmlExpression xml) {
        return opaque(xml, xml instanceof XmlExpression.Serialize text ? type(text.type()) : SqlType.of(Oid.XML));
    }

    Scalar json(JsonExpression json) {
        return switch (json) {
            case JsonExpression.ObjectOf object -> constructor(json, object.returning());
            case JsonExpression.ArrayOf array -> constructor(json, array.returning());
            case JsonExpression.Parse parse -> opaque(json, SqlType.of(Oid.JSON));
            case JsonExpression.Scalar scalar -> opaque(json, SqlType.of(Oid.JSON));
            case JsonExpression.IsJson test -> opaque(json, SqlType.BOOLEAN);
            case JsonExpression.Serialize text -> opaque(json, returned(text.returning(), SqlType.TEXT));
            case JsonExpression.PathQuery query ->
                opaque(
                        json,
                        switch (query.kind()) {
                            case JSON_EXISTS -> SqlType.BOOLEAN;
                            case JSON_VALUE -> returned(query.returning(), SqlType.TEXT);
                            case JSON_QUERY -> returned(query.returning(), SqlType.of(Oid.JSONB));
                        });
            case JsonExpression.ArrayOfQuery array -> arrayOfQuery(array);
            case JsonAggregate.ArrayAggregate array ->
                aggregate(
                        List.of(formatted(array.value())),
                        array.returning(),
                        prefix -> call(prefix + "_agg" + (array.absentOnNull() ? "_strict" : ""), array));
            case JsonAggregate.ObjectAggregate object ->
                aggregate(
                        List.of(object.member().key(), formatted(object.member().value())),
                        object.returning(),
                        prefix -> call(
                                prefix + "_object_agg" + (object.uniqueKeys() ? "_unique" : "")
                                        + (object.absentOnNull() ? "_strict" : ""),
                                object));
        };
    }

    private Node withHoles(Node node, List<Scalar> operands, IdentityHashMap<Expression, Scalar> bound) {
        if (node instanceof Expression expression) {
            operands.add(expressions.bind(expression));
            bound.put(expression, operands.getLast());
            return ColumnRef.of("\0" + (operands.size() - 1));
        }
        // XML names an element or attribute after the column that fills it.
        Node named = node instanceof SelectItem item && item.alias() == null && item.expression() instanceof ColumnRef
                ? new SelectItem(item.expression(), ExpressionNames.of(item.expression()))
                : node;
        return node instanceof TypeName ? node : named.mapChildren(child -> withHoles(child, operands, bound));
    }

    private Scalar constructor(JsonExpression json, JsonClause.@Nullable Returning returning) {
        Template template = template(json);
        return new Scalar.Opaque(template, returned(returning, flavour(template.operands())), Volatility.STABLE);
    }

    /** The SQL/JSON aggregates are other spellings of ordinary ones. */
    private Scalar aggregate(
            List<Expression> arguments, JsonClause.@Nullable Returning returning, Function<String, FunctionCall> call) {
        List<Scalar> values = expressions.bindAll(arguments).stream()
                .map(expressions.conversions()::settle)
                .toList();
        SqlType type = returned(returning, flavour(values));
        Scalar result = new CallBinder(expressions).call(call.apply(prefix(type)), values, Arguments.POSITIONAL);
        return convert(result, type);
    }

    private Scalar arrayOfQuery(JsonExpression.ArrayOfQuery array) {
        BoundQuery query = new SubqueryBinder(expressions).query(array.query());
        Scalar element = SubqueryBinder.onlyColumn(query);
        if (array.format() != null) {
            element = expressions.conversions().cast(element, flavour(List.of(element)));
        }
        SqlType type = returned(array.returning(), flavour(List.of(element)));
        Scalar call = new Expressions(expressions.binding().catalog()).call(prefix(type) + "_agg_strict", element);
        Assignment result = expressions.binding().ids().assign("json_array", call);
        Rel rows = new Rel.Aggregate(query.rel(), List.of(), List.of(), List.of(result));
        return convert(new Subquery.Single(rows, result.column()), type);
    }

    private Scalar convert(Scalar json, SqlType type) {
        if (type.oid() == Oid.BYTEA) {
            Scalar text = expressions.conversions().cast(json, SqlType.TEXT);
            return new Expressions(expressions.binding().catalog())
                    .call("convert_to", text, expressions.bind(Literal.of("UTF8")));
        }
        // Before version 17, Postgres cuts a text that is too long for the type.
        if (type.modifier() >= 0 && expressions.binding().catalog().database().serverVersion() >= 170_000) {
            return expressions
                    .conversions()
                    .assign(expressions.conversions().cast(json, SqlType.TEXT), type, "RETURNING");
        }
        return expressions.conversions().cast(json, type);
    }

    private static FunctionCall call(String name, JsonAggregate.ArrayAggregate array) {
        return new FunctionCall(
                QualifiedName.system(name),
                List.of(),
                FunctionCall.Form.PLAIN,
                array.orderBy(),
                false,
                array.filter(),
                array.over());
    }

    private static FunctionCall call(String name, JsonAggregate.ObjectAggregate object) {
        return new FunctionCall(
                QualifiedName.system(name),
                List.of(),
                FunctionCall.Form.PLAIN,
                List.of(),
                false,
                object.filter(),
                object.over());
    }

    private Expression formatted(JsonClause.Value value) {
        if (value.format() == null) {
            return value.expression();
        }
        Expression text = expressions.bind(value.expression()).type().oid() == Oid.BYTEA
                ? FunctionCall.of(QualifiedName.system("convert_from"), List.of(value.expression(), Literal.of("UTF8")))
                : value.expression();
        return new Cast(text, TypeName.system("json"));
    }

    private static String prefix(SqlType type) {
        return type.oid() == Oid.JSONB ? "jsonb" : "json";
    }

    private static SqlType flavour(List<Scalar> values) {
        if (values.stream().anyMatch(value -> !value.type().isInferred())) {
            throw BindException.refusal("cannot tell whether this yields json or jsonb", "Cast its arguments.");
        }
        return SqlType.of(values.stream().anyMatch(value -> value.type().oid() == Oid.JSONB) ? Oid.JSONB : Oid.JSON);
    }

    private SqlType returned(JsonClause.@Nullable Returning returning, SqlType otherwise) {
        return returning == null ? otherwise : type(returning.type());
    }

    private SqlType type(TypeName name) {
        return new TypeBinder(expressions.binding()).type(name);
    }
}
