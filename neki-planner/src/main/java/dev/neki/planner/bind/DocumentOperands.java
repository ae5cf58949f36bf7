package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.JsonClause;
import dev.neki.parser.ast.JsonExpression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.XmlExpression;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.TypeRules;
import java.util.function.Function;
import java.util.function.IntPredicate;

/**
 * Checks the types of the operands of SQL/JSON and SQL/XML syntax, for an analysis. The router leaves these errors to a shard.
 *
 * @param bound gives what each of the node's expressions was bound to
 */
record DocumentOperands(TypeRules rules, Function<Expression, Scalar> bound) {
    void check(Node syntax) {
        switch (syntax) {
            case JsonClause.Value value when value.format() != null -> checkFormat(value.expression(), value.format());
            case JsonExpression.IsJson test ->
                require(test.operand(), this::mayHoldJson, "cannot use type %s in IS JSON predicate");
            case XmlExpression.Parse parse ->
                require(
                        parse.value(),
                        type -> converts(type, Oid.TEXT),
                        "argument of XMLPARSE must be type text, not type %s");
            case XmlExpression.Serialize text -> requireXml(text.value(), "XMLSERIALIZE");
            case XmlExpression.Root root -> requireXml(root.value(), "XMLROOT");
            case KeywordCall call
            when call.kind() == KeywordCall.Kind.XMLCONCAT ->
                call.arguments().forEach(each -> requireXml(each, "XMLCONCAT"));
            default -> {}
        }
        syntax.children().stream()
                .filter(child -> !(child instanceof Expression))
                .forEach(this::check);
    }

    private void requireXml(Expression operand, String construct) {
        require(
                operand,
                type -> converts(type, Oid.XML),
                "argument of " + construct + " must be type xml, not type %s");
    }

    private void checkFormat(Expression value, JsonClause.Format format) {
        if (format.encoding() == null) {
            require(value, this::mayHoldJson, "cannot use type %s with an explicit FORMAT JSON clause");
        } else {
            require(
                    value,
                    type -> type == Oid.BYTEA,
                    "JSON ENCODING clause is only allowed for bytea, not for type %s");
        }
    }

    private boolean mayHoldJson(int type) {
        return type == Oid.JSON
                || type == Oid.JSONB
                || type == Oid.BYTEA
                || rules.catalog().type(type).category() == 'S';
    }

    private boolean converts(int type, int wanted) {
        return rules.converts(type, wanted, PgCast.Context.ASSIGNMENT);
    }

    private void require(Expression operand, IntPredicate fits, String message) {
        SqlType type = bound.apply(operand).type();
        if (type.isInferred() && type.oid() != Oid.UNKNOWN && !fits.test(rules.base(type.oid()))) {
            throw new BindException(BindException.DATATYPE_MISMATCH, message.formatted(rules.describe(type.oid())));
        }
    }
}
