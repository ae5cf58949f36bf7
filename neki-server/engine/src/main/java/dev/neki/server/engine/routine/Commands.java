package dev.neki.server.engine.routine;

import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.Locale;

/** Names the statements of stored code as Postgres's errors do, and rejects those that code which only reads may not run. */
public final class Commands {
    private Commands() {}

    public static String nameOf(Statement statement) {
        return statement instanceof Modification
                ? statement.getClass().getSimpleName().toUpperCase(Locale.ROOT)
                : statement.toSql().replaceFirst("(?s) .*", "");
    }

    /** Throws unless it is a query that neither writes nor locks rows. */
    public static void requireRead(Statement statement) {
        if (!(statement instanceof Query)
                || !Trees.findAll(statement, Modification.class).isEmpty()
                || !Trees.findAll(statement, Locking.class).isEmpty()
                || Trees.findAll(statement, Select.class).stream().anyMatch(select -> select.into() != null)) {
            throw new PostgresException(
                    SqlState.FEATURE_NOT_SUPPORTED, nameOf(statement) + " is not allowed in a non-volatile function");
        }
    }
}
