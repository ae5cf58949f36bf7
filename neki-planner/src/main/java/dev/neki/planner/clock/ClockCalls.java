package dev.neki.planner.clock;

import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.ValueFunction;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Recognizes the syntax that reads the time at which the transaction or the statement began. */
public final class ClockCalls {
    /** The setting from which stored code reads the time at which the router began the transaction. */
    public static final String TRANSACTION_TIME = "__neki.transaction_time";

    /** The same for the statement. */
    public static final String STATEMENT_TIME = "__neki.statement_time";

    /** The functions of {@code pg_catalog} that give such a time. */
    public static final Set<String> FUNCTIONS = Set.of("now", "transaction_timestamp", "statement_timestamp");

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
                        && (call.name().schema() == null || call.name().isSystem())
                        && FUNCTIONS.contains(call.name().name());
            default -> false;
        };
    }

    /** Returns the setting of a COALESCE that reads the shard's clock only where no router has set the time. */
    public static Optional<String> settingOf(Node node) {
        if (!(node instanceof KeywordCall call)
                || call.kind() != KeywordCall.Kind.COALESCE
                || call.arguments().size() != 2
                || !isClock(call.arguments().getLast())) {
            return Optional.empty();
        }
        return Trees.findAll(call.arguments().getFirst(), Literal.class).stream()
                .findFirst()
                .map(Literal::value)
                .filter(List.of(TRANSACTION_TIME, STATEMENT_TIME)::contains);
    }
}
