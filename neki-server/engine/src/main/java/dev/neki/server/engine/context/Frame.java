package dev.neki.server.engine.context;

import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.coordinator.transaction.StatementShards;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The surroundings of one attempt at one statement. A statement that runs inside another has a frame of its own, whose
 * invocation points to the caller's.
 *
 * @param statement its syntax, or null if it is empty
 * @param role the role whose privileges apply: {@code current_user}
 * @param searchPath the elements of {@code search_path}, unquoted, with {@code $user} as it is
 * @param inTransactionBlock whether the client has begun a transaction, or has sent several statements in one query
 * @param columns the columns that the caller expects, or null if there are none
 * @param shards the statement's calls and its snapshot on the shards
 * @param sessionChanges work for the end of the outermost statement, which all frames inside it share
 */
public record Frame(
        Invocation invocation,
        @Nullable Statement statement,
        String role,
        List<String> searchPath,
        Routing routing,
        boolean inTransactionBlock,
        @Nullable List<ColumnDescription> columns,
        StatementShards shards,
        SessionChanges sessionChanges) {

    /** Returns how many statements enclose this one. */
    public int depth() {
        Frame caller = invocation.caller();
        return caller == null ? 0 : caller.depth() + 1;
    }

    /** Whether the statement is all of its transaction, as one that cannot run in a transaction block must be. */
    public boolean isWholeTransaction() {
        return invocation.wholeTransaction();
    }

    /** Whether the rows are read to their end before any other statement runs. */
    public boolean isDrained() {
        return invocation.drained();
    }

    /** Returns the invocation of a statement that the router has written as one step of this one, and reads to its end. */
    public Invocation part() {
        return new Invocation(this, false, true, Invocation.Origin.ROUTER);
    }

    /** Does the same for a write that must go row by row, with all of its triggers in the router. */
    public Invocation partByRows() {
        return new Invocation(this, false, true, Invocation.Origin.ROUTER_BY_ROWS);
    }

    /** Returns the invocation of a statement of the client's that does all of this one's work, as that of EXECUTE does. */
    public Invocation inPlace(boolean drained) {
        return new Invocation(this, isWholeTransaction(), drained, invocation.origin());
    }

    /** Returns the invocation of a statement of the client's that is read to its end, and that further steps follow. */
    public Invocation firstOfSteps() {
        return new Invocation(this, false, true, invocation.origin());
    }

    /** Returns the invocation of this same statement, as the router has rewritten it. */
    public Invocation rewritten() {
        return new Invocation(
                this,
                isWholeTransaction(),
                isDrained(),
                invocation.internal() ? invocation.origin() : Invocation.Origin.REWRITTEN);
    }
}
