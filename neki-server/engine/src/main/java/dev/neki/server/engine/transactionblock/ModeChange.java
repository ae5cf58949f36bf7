package dev.neki.server.engine.transactionblock;

import dev.neki.parser.ast.TransactionMode;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.coordinator.transaction.Transaction;
import java.util.List;

/** A change of a transaction's isolation level or access mode, by Postgres's rules. */
record ModeChange(Transaction transaction, boolean inSavepoint) {
    void apply(List<TransactionMode> modes) {
        Characteristics before = transaction.characteristics();
        Characteristics after = before;
        for (TransactionMode mode : modes) {
            after = with(after, mode);
        }
        if (after.isolation() != before.isolation()) {
            requireBeforeQuery("SET TRANSACTION ISOLATION LEVEL must be called before any query");
            requireTopLevel("SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction");
        }
        if (before.readOnly() && !after.readOnly()) {
            requireTopLevel("cannot set transaction read-write mode inside a read-only transaction");
            requireBeforeQuery("transaction read-write mode must be set before any query");
        }
        if (modes.contains(TransactionMode.DEFERRABLE) || modes.contains(TransactionMode.NOT_DEFERRABLE)) {
            requireTopLevel("SET TRANSACTION [NOT] DEFERRABLE cannot be called within a subtransaction");
            requireBeforeQuery("SET TRANSACTION [NOT] DEFERRABLE must be called before any query");
        }
        transaction.setCharacteristics(after);
    }

    private static Characteristics with(Characteristics characteristics, TransactionMode mode) {
        return switch (mode) {
            case ISOLATION_LEVEL_READ_UNCOMMITTED -> characteristics.withIsolation(Isolation.READ_UNCOMMITTED);
            case ISOLATION_LEVEL_READ_COMMITTED -> characteristics.withIsolation(Isolation.READ_COMMITTED);
            case ISOLATION_LEVEL_REPEATABLE_READ -> characteristics.withIsolation(Isolation.REPEATABLE_READ);
            case ISOLATION_LEVEL_SERIALIZABLE -> characteristics.withIsolation(Isolation.SERIALIZABLE);
            case READ_ONLY -> characteristics.withReadOnly(true);
            case READ_WRITE -> characteristics.withReadOnly(false);
            case DEFERRABLE -> characteristics.withDeferrable(true);
            case NOT_DEFERRABLE -> characteristics.withDeferrable(false);
        };
    }

    private void requireBeforeQuery(String message) {
        if (transaction.hasQueried()) {
            throw new PostgresException(SqlState.ACTIVE_SQL_TRANSACTION, message);
        }
    }

    private void requireTopLevel(String message) {
        if (inSavepoint) {
            throw new PostgresException(SqlState.ACTIVE_SQL_TRANSACTION, message);
        }
    }
}
