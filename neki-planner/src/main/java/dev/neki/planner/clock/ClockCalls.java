package dev.neki.planner.clock;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.ValueFunction;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Recognizes the syntax that reads the time at which the transaction or the statement began. */
public final class ClockCalls {
    /** The functions of {@code pg_catalog} that give such a time. */
    public static final Set<String> FUNCTIONS = Set.of("now", "transaction_timestamp", "statement_timestamp");

    /** The schema of the functions in which {@link StoredClock} wraps such calls. */
    static final String WRAPPER_SCHEMA = "__neki";

    private static final Set<ValueFunction.Kind> KEYWORDS = EnumSet.of(
            ValueFunction.Kind.CURRENT_DATE,
            ValueFunction.Kind.CURRENT_TIME,
            ValueFunction.Kind.CURRENT_TIMESTAMP,
            ValueFunction.Kind.LOCALTIME,
            ValueFunction.Kind.LOCALTIMESTAMP);

    private ClockCalls() {}

    /** Whether the node is {@code now()} or one of its kin. */
    public static boolean isClock(Node node) {
        return switch (node) {
            case ValueFunction value -> KEYWORDS.contains(value.kind());
            case FunctionCall call ->
                call.arguments().isEmpty()
                        && call.form() == FunctionCall.Form.PLAIN
                        && (call.name().schema() == null || call.name().isSystem())
                        && FUNCTIONS.contains(call.name().name());
            default -> false;
        };
    }

    /** Returns the call, or the operand of a cast, that a client has written, if the node is one that {@link StoredClock} has wrapped. */
    public static Optional<Expression> unwrap(Node node) {
        if (!(node instanceof FunctionCall wrapper)
                || !WRAPPER_SCHEMA.equals(wrapper.name().schema())
                || wrapper.arguments().isEmpty()) {
            return Optional.empty();
        }
        Expression inner = wrapper.arguments().getFirst();
        return isClock(inner) && wrapper.equals(StoredClock.wrap(inner)) ? Optional.of(inner) : TimeCasts.unwrap(node);
    }

    /** Returns the name that Postgres gives the column of such a call. */
    static String nameOf(Node clock) {
        return clock instanceof ValueFunction keyword
                ? keyword.kind().name().toLowerCase(Locale.ROOT)
                : ((FunctionCall) clock).name().name();
    }
}
