package dev.neki.server.engine.schema;

import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.footprint.UnseenCode;
import dev.neki.planner.footprint.UnseenCode.Violation;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps all {@link UnseenCode} of a database confined.
 *
 * <ol>
 *   <li>DDL may run the expressions that it stores, so they are checked before it.
 *   <li>Any DDL may change what stored code means, so the whole catalog is checked after it, and again at its commit.
 *   <li>A violation that has come another way, as with an upgrade or a session's temporary objects, stops the
 *       statements of all roles but superusers.
 * </ol>
 */
public final class UnseenCodeRule {
    private static final String REASON = "Each shard runs such code by itself, with only its own rows. ";

    private UnseenCodeRule() {}

    /** Refuses DDL that has an index, statistics, partition key, check or generated expression which is not confined. */
    public static void checkExpressions(Statement ddl, Schema schema) {
        UnseenCode code = new UnseenCode(schema.placements());
        Trees.walk(ddl, node -> {
            Node stored = storedIn(node);
            if (stored != null) {
                code.causeIn(stored).ifPresent(cause -> {
                    throw refusal("an expression of an index, a constraint, a column or statistics " + cause);
                });
            }
            return true;
        });
    }

    /** Refuses a change of the schema that has added a violation. */
    public static void checkChange(Schema before, Schema after) {
        for (Violation violation : violations(after)) {
            if (!violations(before).contains(violation)) {
                throw refusal(violation.toString());
            }
        }
    }

    /** Refuses a role's statement while there is a violation, unless it is a DROP, which runs no such code. */
    public static void checkUse(@Nullable Statement statement, Schema schema, String role) {
        List<Violation> violations = violations(schema);
        if (!violations.isEmpty()
                && !(statement instanceof ObjectStatement.Drop)
                && !schema.catalog().isSuperuser(role)) {
            throw PostgresException.unsupported(
                    "only superusers can use the database while " + violations.getFirst(),
                    REASON + "Drop it, or have a superuser change what it calls.");
        }
    }

    /** Returns the error for DDL that would leave code that is not confined. */
    public static PostgresException refusal(String message) {
        return PostgresException.unsupported(
                message, REASON + "Let it only compute and read tables, and do the rest in a trigger.");
    }

    private static @Nullable Node storedIn(Node node) {
        return switch (node) {
            case IndexElement key -> key.expression();
            case CreateIndex index -> index.where();
            case ConstraintBody.Exclusion exclusion -> exclusion.where();
            case ConstraintBody.Check check -> check.condition();
            case ConstraintBody.Generated column -> column.value();
            case ColumnChange.SetExpression column -> column.value();
            default -> null;
        };
    }

    private static List<Violation> violations(Schema schema) {
        return new UnseenCode(schema.placements()).violations();
    }
}
