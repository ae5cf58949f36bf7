package dev.neki.planner.typing;

import dev.neki.parser.ast.Expression;
import dev.neki.planner.naming.ExpressionNames;

/** Names a result column that has no alias, as Postgres does. */
public final class OutputNames {
    private OutputNames() {}

    public static String of(Expression expression) {
        return ExpressionNames.of(expression);
    }
}
