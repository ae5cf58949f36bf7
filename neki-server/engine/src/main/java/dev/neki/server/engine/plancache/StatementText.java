package dev.neki.server.engine.plancache;

import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.admin.ImportUrls;
import dev.neki.server.engine.plan.StatementPlanner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The text of at most one statement, and its tree.
 *
 * @param syntax null if the text holds only blanks and comments
 * @param isDml whether it is a query or a write that the planner takes as it is
 */
public record StatementText(String sql, @Nullable Statement syntax, boolean isDml) {
    public StatementText(String sql, @Nullable Statement syntax) {
        this(sql, syntax, StatementPlanner.isDml(syntax, sql));
    }

    /** Parses a client's text, unless its trees and plans would leave other clients no memory. */
    public static List<SourceStatement> split(String sql, boolean standardConformingStrings) {
        long limit = Runtime.getRuntime().maxMemory() / 512;
        if (Parser.hasMoreTokens(sql, standardConformingStrings, limit)) {
            throw Diagnostic.error(SqlState.PROGRAM_LIMIT_EXCEEDED, "a query may have at most " + limit + " tokens")
                    .withHint("Send the values as arrays or by COPY, or give the router a larger heap.")
                    .toException();
        }
        return Parser.split(sql, standardConformingStrings);
    }

    /** Parses the text of a Parse message. */
    public static StatementText parse(String sql, boolean standardConformingStrings) {
        List<SourceStatement> statements = split(sql, standardConformingStrings);
        if (statements.size() > 1) {
            throw new PostgresException(
                    SqlState.SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement");
        }
        return new StatementText(
                sql, statements.isEmpty() ? null : statements.getFirst().statement());
    }

    /** Returns the statement as shards may see it, which is without the password of an import. */
    StatementText withoutSecrets() {
        return isDml || syntax == null
                ? this
                : ImportUrls.seal(syntax, sql)
                        .map(safe -> new StatementText(safe.toSql(), safe))
                        .orElse(this);
    }

    /** Whether Postgres runs it only as the first of a transaction, and commits without waiting for a Sync. */
    public boolean commitsAtOnce() {
        return !isDml
                && switch (syntax) {
                    case CreateIndex index -> index.concurrently();
                    case ObjectStatement.Drop drop -> drop.concurrently();
                    case MaintenanceStatement.Reindex reindex ->
                        reindex.concurrently()
                                || (reindex.scope() != MaintenanceStatement.Reindex.Scope.INDEX
                                        && reindex.scope() != MaintenanceStatement.Reindex.Scope.TABLE);
                    case null, default ->
                        syntax instanceof MaintenanceStatement.Vacuum
                                || syntax instanceof MaintenanceStatement.AlterSystem
                                || syntax instanceof DatabaseStatement.CreateDatabase
                                || syntax instanceof DatabaseStatement.DropDatabase
                                || syntax instanceof DatabaseStatement.CreateTablespace
                                || syntax instanceof DatabaseStatement.DropTablespace;
                };
    }

    /** Whether its result or its row is that of a cursor or a prepared statement, and so can change at any time. */
    public boolean refersToSession() {
        return syntax instanceof CursorStatement.Fetch
                || syntax instanceof SessionStatement.Execute
                || StatementPlanner.cursorOf(syntax) != null;
    }

    /** Whether it may have parameters or columns that only a shard can tell. */
    boolean isDescribedByShard() {
        return syntax instanceof Query
                || syntax instanceof Modification
                || syntax instanceof SessionStatement.Show
                || syntax instanceof CursorStatement.Declare
                || syntax instanceof CreateTableAs
                || syntax instanceof Call;
    }

    /** Whether it may run in a transaction that has failed. */
    boolean endsFailure() {
        return syntax == null
                || syntax instanceof TransactionStatement.Commit
                || syntax instanceof TransactionStatement.Rollback
                || syntax instanceof TransactionStatement.PrepareTransaction
                || syntax instanceof TransactionStatement.RollbackTo;
    }
}
