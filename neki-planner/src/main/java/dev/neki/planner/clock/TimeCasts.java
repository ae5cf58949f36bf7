package dev.neki.planner.clock;

import dev.neki.parser.ast.Case;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Collate;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.JsonExpression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.naming.ExpressionNames;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Wraps what a policy or a check casts to a date or a time, since it may be text that says {@code now} or {@code today}. The wrapper
 * spells out the router's time in place of such a word, and leaves a value of any other type as it is.
 *
 * <pre>
 * note::date               =&gt;    __neki.spelled_out(note, __neki.router_time(1))::date
 * (doc -&gt;&gt; 'at')::date     =&gt;    (__neki.spelled_out(doc -&gt;&gt; 'at', __neki.router_time(1)) || '')::date
 * </pre>
 *
 * The concatenation makes Postgres print the parentheses that the operator needs once the wrapper is taken out again.
 */
final class TimeCasts {
    private static final QualifiedName WRAPPER = QualifiedName.of(ClockCalls.WRAPPER_SCHEMA, "spelled_out");
    private static final Expression ROUTER_TIME =
            FunctionCall.of(QualifiedName.of(ClockCalls.WRAPPER_SCHEMA, "router_time"), List.of(Literal.of(1)));
    private static final QualifiedName CONCATENATION = QualifiedName.of(PgSchema.CATALOG, "||");

    private static final Set<String> TIME_TYPES = Set.of("date", "time", "timetz", "timestamp", "timestamptz");
    private static final Set<String> RANGE_TYPES =
            Set.of("daterange", "tsrange", "tstzrange", "datemultirange", "tsmultirange", "tstzmultirange");
    private static final Set<String> STRING_TYPES = Set.of("text", "varchar", "bpchar", "name");

    private TimeCasts() {}

    /** Wraps the operands of all such casts that are not wrapped yet. */
    static Node adapt(Node code) {
        return Trees.rewrite(Trees.rewrite(code, TimeCasts::keepingName), TimeCasts::withOperandWrapped);
    }

    /** Returns the operand that a client has written, if the node is its wrapper. */
    static Optional<Expression> unwrap(Node node) {
        return node instanceof FunctionCall call
                        && call.arguments().size() == 2
                        && call.equals(wrap(call.arguments().getFirst()))
                ? Optional.of(call.arguments().getFirst())
                : Optional.empty();
    }

    /** A cast's column is named after its operand, and so would be named after the wrapper. */
    private static Node keepingName(Node node) {
        return node instanceof SelectItem item
                        && item.alias() == null
                        && !Trees.rewrite(item.expression(), TimeCasts::withOperandWrapped)
                                .equals(item.expression())
                ? new SelectItem(item.expression(), ExpressionNames.of(item.expression()))
                : node;
    }

    private static Node withOperandWrapped(Node node) {
        return switch (node) {
            case Cast cast
            when isOneOf(TIME_TYPES, cast.type().name())
                    || isOneOf(RANGE_TYPES, cast.type().name()) ->
                new Cast(wrapped(cast.operand(), !cast.type().arrayBounds().isEmpty()), cast.type());
            case FunctionCall call
            when isOneOf(TIME_TYPES, call.name()) && call.arguments().size() == 1 ->
                call.withArguments(List.of(wrapped(call.arguments().getFirst(), false)));
            default -> node;
        };
    }

    private static Expression wrapped(Expression operand, boolean mayBeArray) {
        if (operand instanceof OperatorCall call
                && unwrap(call.children().getFirst()).isPresent()) {
            return operand;
        }
        if (isTextOperation(operand, mayBeArray)) {
            return new OperatorCall(CONCATENATION, wrap(operand), Literal.of(""));
        }
        return maybeText(operand) ? wrap(operand) : operand;
    }

    /** Whether a value is text, and Postgres prints it as an operator or as a cast of one. */
    private static boolean isTextOperation(Expression value, boolean mayBeArray) {
        return switch (value) {
            case OperatorCall call ->
                Set.of("->>", "#>>").contains(call.operator().name())
                        || (call.operator().name().equals("||") && !mayBeArray);
            case Collate collate -> !mayBeArray;
            case Cast cast ->
                isOneOf(Set.of("text"), cast.type().name())
                        && cast.type().arrayBounds().isEmpty()
                        && (cast.operand() instanceof OperatorCall || isTextOperation(cast.operand(), false));
            default -> false;
        };
    }

    /** Whether a value that needs no parentheses may be text. A literal or an array takes its type from the cast, and must stay bare. */
    private static boolean maybeText(Expression value) {
        return switch (value) {
            case Cast cast -> isOneOf(STRING_TYPES, cast.type().name());
            case FunctionCall call ->
                !ClockCalls.isClock(call) && ClockCalls.unwrap(call).isEmpty();
            default ->
                value instanceof ColumnRef
                        || value instanceof Indirection
                        || value instanceof Case
                        || value instanceof KeywordCall
                        || value instanceof JsonExpression
                        || value instanceof Subquery;
        };
    }

    private static Expression wrap(Expression operand) {
        return FunctionCall.of(WRAPPER, List.of(operand, ROUTER_TIME));
    }

    private static boolean isOneOf(Set<String> builtIns, QualifiedName name) {
        return builtIns.contains(name.name()) && (name.schema() == null || name.isSystem());
    }
}
