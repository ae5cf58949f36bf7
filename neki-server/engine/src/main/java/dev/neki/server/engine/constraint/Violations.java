package dev.neki.server.engine.constraint;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.engine.constraint.CrossShardKey.Side;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.regex.Pattern;

/** Builds constraint violations with Postgres's exact text and fields, since applications and ORMs parse both. */
public final class Violations {
    private static final String RESTRICT_VIOLATION = "23001";

    private Violations() {}

    /** Whether a unique or an exclusion constraint has turned a row away. */
    public static boolean isConflict(PostgresException failure) {
        return failure.sqlState().equals(SqlState.UNIQUE_VIOLATION)
                || failure.sqlState().equals(SqlState.EXCLUSION_VIOLATION);
    }

    /** Whether the client may see a table's values in an error. */
    static boolean mayShow(ExecutionContext context, Relation table) {
        Catalog catalog = context.schema().catalog();
        return catalog.hasPrivilege(context.frame().role(), table, "SELECT")
                && !catalog.isBoundByPolicies(context.frame().role(), table);
    }

    /** Returns a part of a key without the parentheses and schemas that the catalog's text has and the client needs not. */
    static String label(ExecutionContext context, GlobalIndex.Part part) {
        if (part.key().column() != null) {
            return part.sql();
        }
        Expression expression = Parser.parseExpression(part.sql());
        String text = expression.toSql();
        for (String schema : context.frame().searchPath()) {
            text = text.replaceAll("(?<![\\w\"])" + Pattern.quote(Quoting.identifier(schema) + "."), "");
        }
        return expression instanceof FunctionCall || expression instanceof KeywordCall ? text : "(" + text + ")";
    }

    static PostgresException partitionReferenced(ExecutionContext context, CrossShardKey key, Change orphan) {
        Relation table = key.referrer().table();
        String message = "removing partition \"%s\" violates foreign key constraint \"%s\""
                .formatted(key.referenced().table().name(), key.name());
        String detail = shown(context, key.referrer(), orphan.describe()) + " is still referenced from table \""
                + table.name() + "\".";
        return of(Diagnostic.error(SqlState.FOREIGN_KEY_VIOLATION, message).withDetail(detail), table, key.name());
    }

    static PostgresException of(Diagnostic error, Relation table, String constraint) {
        return error.with(Diagnostic.Field.SCHEMA, table.schema())
                .with(Diagnostic.Field.TABLE, table.name())
                .with(Diagnostic.Field.CONSTRAINT, constraint)
                .toException();
    }

    static PostgresException notPresent(ExecutionContext context, CrossShardKey key, Change missing) {
        Relation table = key.referrer().table();
        String detail = missing.hasNull()
                ? "MATCH FULL does not allow mixing of null and nonnull key values."
                : shown(context, key.referrer(), missing.describe()) + " is not present in table \""
                        + key.referenced().table().name() + "\".";
        String message = "insert or update on table \"%s\" violates foreign key constraint \"%s\""
                .formatted(table.name(), key.name());
        return of(Diagnostic.error(SqlState.FOREIGN_KEY_VIOLATION, message).withDetail(detail), table, key.name());
    }

    /** Returns the error for an update of a referenced key, whose former values are given as the error shows them. */
    public static PostgresException stillReferenced(ExecutionContext context, ForeignKey key, String values) {
        return stillReferenced(
                context,
                CrossShardKey.of(context.schema().placements(), key),
                values,
                key.onUpdate() == ForeignKey.Action.RESTRICT);
    }

    static PostgresException stillReferenced(
            ExecutionContext context, CrossShardKey key, String removed, boolean restricted) {
        Relation table = key.referrer().table();
        boolean restricts = restricted && context.schema().catalog().database().serverVersion() >= 180_000;
        String message = "update or delete on table \"%s\" violates %sforeign key constraint \"%s\" on table \"%s\""
                .formatted(
                        key.referenced().table().name(),
                        restricts ? "RESTRICT setting of " : "",
                        key.name(),
                        table.name());
        String detail = "%s is %sreferenced from table \"%s\"."
                .formatted(shown(context, key.referenced(), removed), restricts ? "" : "still ", table.name());
        return of(
                Diagnostic.error(restricts ? RESTRICT_VIOLATION : SqlState.FOREIGN_KEY_VIOLATION, message)
                        .withDetail(detail),
                table,
                key.name());
    }

    private static String shown(ExecutionContext context, Side side, String values) {
        return mayShow(context, side.table())
                ? "Key (" + String.join(", ", side.names()) + ")=(" + values + ")"
                : "Key";
    }
}
