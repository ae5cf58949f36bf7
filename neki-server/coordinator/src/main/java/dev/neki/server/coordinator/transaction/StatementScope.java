package dev.neki.server.coordinator.transaction;

import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import org.jspecify.annotations.Nullable;

/**
 * What the transaction must know about a statement.
 *
 * @param epoch the epoch that it is planned in
 * @param preparedScope the scope of its statements on the shards
 * @param alone whether it is a whole transaction by itself
 * @param onlyReads whether it neither writes nor locks rows
 * @param usesData whether it may read or change what is stored
 * @param changesSession whether it may leave state on a connection
 * @param role the role whose rights it has in place of the session's, as in a SECURITY DEFINER routine, or null
 * @param tables those that it may read or change
 */
public record StatementScope(
        long epoch,
        long preparedScope,
        boolean alone,
        boolean onlyReads,
        boolean usesData,
        boolean changesSession,
        @Nullable String role,
        TableSet tables) {
    /** The scope of the router's own statements in a client's transaction, which no schema bears on. */
    public static final StatementScope UNPLANNED = ofEpoch(Request.ANY_EPOCH);

    /** Makes the scope of a statement that has the session's rights, and may use any table. */
    public StatementScope(
            long epoch,
            long preparedScope,
            boolean alone,
            boolean onlyReads,
            boolean usesData,
            boolean changesSession) {
        this(epoch, preparedScope, alone, onlyReads, usesData, changesSession, null, TableSet.ALL);
    }

    /** Returns this scope with the rights of a role, or with the session's if that is null. */
    public StatementScope as(@Nullable String other) {
        return new StatementScope(epoch, preparedScope, alone, onlyReads, usesData, changesSession, other, tables);
    }

    /** Returns a scope for statements that are not kept prepared. */
    public static StatementScope ofEpoch(long epoch) {
        return new StatementScope(epoch, ShardStatement.ONCE, false, false, true, false);
    }
}
