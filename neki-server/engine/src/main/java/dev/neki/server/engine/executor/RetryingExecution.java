package dev.neki.server.engine.executor;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Lock;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Truncate;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.Effects;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.deadlock.DeadlockDetector;
import dev.neki.server.coordinator.deadlock.WriteContentionQueue;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.activity.PoolDeadlocks;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.RowMovedException;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.transactionblock.TransactionalState;
import dev.neki.server.engine.transactionblock.TransactionalStates;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a statement, and runs it again where the client need not know that a first attempt has failed:
 *
 * <ul>
 *   <li>A shard has rejected a request as stale, because the schema has changed, and the attempt has had no effect.
 *   <li>DDL, or a write that began its transaction, has lost a deadlock across shards, which one Postgres would not have had.
 *       Later DDL of a transaction runs under a savepoint for that.
 *   <li>A statement that is all of its transaction has met a deadlock over pooled connections.
 *   <li>It may have missed a row that has moved to another shard. A later write of a transaction runs under a savepoint for that.
 * </ul>
 */
public final class RetryingExecution implements Execution {
    private static final int MAX_ATTEMPTS = 20;

    private final NamedStatement statement;
    private final Invocation invocation;
    private final Rules session;
    private final Function<Prepared, Attempt> attempts;
    private @Nullable Attempt current;
    private @Nullable StatementRun run;
    private LongFunction<String> tags = rows -> "SELECT 0";
    private long rows;
    private long nanos;
    private boolean done;
    private boolean beginsTransaction;

    /** What undoes the attempt if it misses a moved row, and tells whether another may follow. */
    private BooleanSupplier undoAfterMove = () -> false;

    private TransactionalState.@Nullable Mark savepoint;

    /** The parts of a session that decide whether an attempt may be repeated, undo it, and count it. */
    public record Rules(
            SessionShards shards,
            TransactionBlock block,
            TransactionalStates states,
            SessionSchema schema,
            StatementMeter meter) {}

    private record Next(@Nullable RowBatch batch) {}

    RetryingExecution(
            NamedStatement statement, Invocation invocation, Rules session, Function<Prepared, Attempt> attempts) {
        this.statement = statement;
        this.invocation = invocation;
        this.session = session;
        this.attempts = attempts;
    }

    @Override
    public @Nullable List<ColumnDescription> columns() {
        return statement.describe();
    }

    /** As in Postgres, a statement that is no query and no write does nothing until it is executed. */
    @Override
    public void open() {
        if (statement.last().text().isDml()) {
            retrying(this::started);
        } else {
            statement.current();
        }
    }

    @Override
    public @Nullable RowBatch next() {
        if (done) {
            return null;
        }
        if (invocation.caller() == null) {
            session.block().markUsed();
        }
        RowBatch batch = retrying(() -> new Next(started().next())).batch();
        if (batch == null) {
            finish();
        } else {
            rows += batch.count();
        }
        return batch;
    }

    @Override
    public String tag(long rowsSent) {
        return tags.apply(rowsSent);
    }

    @Override
    public boolean isOpen() {
        return run != null;
    }

    @Override
    public long rows() {
        return rows;
    }

    @Override
    public long epoch() {
        return requireNonNull(current).context().epoch();
    }

    @Override
    public void close() {
        StatementRun open = run;
        run = null;
        endAttempt();
        if (open != null) {
            open.close();
        }
        if (current != null) {
            current.context().frame().shards().snapshot().release();
        }
    }

    private void releaseSavepoint() {
        TransactionalState.Mark open = savepoint;
        savepoint = null;
        if (open != null) {
            open.release();
        }
    }

    private void prepareForMoves(Attempt attempt) {
        Effects effects = invocation.drained() && !invocation.internal() ? attempt.effectsIfRowsMayMove() : null;
        if (effects == null) {
            undoAfterMove = () -> false;
            return;
        }
        long unrepeatable = session.block().unrepeatableWork();
        TransactionalState.Mark before =
                effects.writes() && !beginsTransaction ? session.states().savepointOfStatement() : null;
        savepoint = before;
        undoAfterMove = () -> {
            if (session.block().unrepeatableWork() != unrepeatable
                    || attempt.context().isUnrepeatable()) {
                return false;
            }
            if (before != null) {
                before.rollBack();
            }
            close();
            // A read that runs again keeps the row locks that it has.
            return !beginsTransaction || restartTransaction();
        };
    }

    private void prepareForDeadlock(Attempt attempt) {
        if (!beginsTransaction
                && !invocation.internal()
                && mayWaitForReaders(statement.last().text().syntax())
                && attempt.context().schema().topology().shards().size() > 1) {
            savepoint = session.states().savepointOfStatement();
        }
    }

    /** Other DDL goes without a savepoint, under which Postgres would not let a new enum's added values be used. */
    private static boolean mayWaitForReaders(@Nullable Statement syntax) {
        return syntax instanceof AlterTable
                || syntax instanceof CreateTable
                || syntax instanceof CreateIndex
                || syntax instanceof CreateView
                || syntax instanceof CreateTrigger
                || syntax instanceof RuleStatement
                || syntax instanceof ObjectStatement
                || syntax instanceof Truncate
                || syntax instanceof Lock;
    }

    private void endAttempt() {
        releaseSavepoint();
        if (current != null) {
            current.end();
        }
    }

    private StatementRun started() {
        if (run == null) {
            endAttempt();
            current = attempts.apply(
                    statement.last().text().isDml() || current != null ? statement.current() : statement.last());
            prepareForMoves(current);
            prepareForDeadlock(current);
            run = current.start();
        }
        return run;
    }

    private void finish() {
        Attempt attempt = requireNonNull(current);
        tags = started()::tag;
        attempt.finish();
        releaseSavepoint();
        attempt.context().frame().shards().snapshot().release();
        done = true;
        statement.markResultKnown();
        if (invocation.origin() == Invocation.Origin.CLIENT) {
            session.meter()
                    .completed(
                            statement.last(),
                            nanos,
                            rows,
                            attempt.context().frame().shards().used().size());
        }
    }

    private <T> T retrying(Supplier<T> work) {
        Transaction transaction = session.shards().transaction();
        if (invocation.origin() == Invocation.Origin.CLIENT) {
            session.meter().running(statement.last());
        }
        if (current == null) {
            beginsTransaction = invocation.wholeTransaction()
                    || (invocation.drained()
                            && transaction.isEmpty()
                            && !transaction.characteristics().isolation().hasTransactionSnapshot());
        }
        for (int attempt = 1; ; attempt++) {
            long start = System.nanoTime();
            try {
                WriteContentionQueue.Table table = rows == 0 ? restartableWrite() : null;
                return table == null ? work.get() : transaction.queueForWrite(table, work);
            } catch (StaleSchemaException stale) {
                session.schema().heardOf(stale.epoch());
                close();
                if (rows > 0 || attempt == MAX_ATTEMPTS || !undoStaleAttempt()) {
                    throw stale;
                }
            } catch (RowMovedException moved) {
                if (rows > 0 || attempt == MAX_ATTEMPTS || !undoAfterMove.getAsBoolean()) {
                    endAttempt();
                    throw moved;
                }
            } catch (PostgresException failure) {
                if (!noteDeadlock(failure)) {
                    endAttempt();
                    throw forCaller(failure);
                }
                if (rows > 0 || attempt == MAX_ATTEMPTS || !undoAfterDeadlock()) {
                    close();
                    throw failure;
                }
            } finally {
                nanos += System.nanoTime() - start;
            }
        }
    }

    /** Learns from a deadlock how to avoid the next one, and tells whether the failure is one after which to try again. */
    private boolean noteDeadlock(PostgresException failure) {
        if (PoolDeadlocks.caused(session.shards().transaction().failure())) {
            statement.last().connectFirstFromNowOn();
            return invocation.wholeTransaction();
        }
        if ((beginsTransaction || savepoint != null)
                && locksTables(statement.last().text().syntax())
                && DeadlockDetector.caused(session.shards().transaction().failure())) {
            return true;
        }
        WriteContentionQueue.Table table = restartableWrite();
        if (table != null && failure.sqlState().equals(SqlState.DEADLOCK_DETECTED)) {
            contention().deadlockedAt(table);
            return true;
        }
        return false;
    }

    /** Whether a statement locks whole tables, and does nothing that a rollback leaves behind, as CONCURRENTLY does. */
    private boolean locksTables(@Nullable Statement syntax) {
        return (syntax instanceof DdlStatement || syntax instanceof Truncate || syntax instanceof Lock)
                && current != null
                && !current.context().frame().shards().hasActedOutsideTransaction();
    }

    /** A position in a nested statement's text means nothing in the text that the client has sent. */
    private PostgresException forCaller(PostgresException failure) {
        return invocation.caller() == null || failure.diagnostic().position() == 0
                ? failure
                : failure.diagnostic().withPosition(0).toException();
    }

    /** Undoes an attempt whose plan was out of date, and tells whether another may follow. */
    private boolean undoStaleAttempt() {
        if (current == null) {
            return false;
        }
        boolean hadNoEffect = current.context().frame().shards().canRetry();
        return invocation.wholeTransaction()
                ? restartTransaction()
                : hadNoEffect && !current.context().isUnrepeatable();
    }

    /** Undoes an attempt that has lost a deadlock, and tells whether another may follow. */
    private boolean undoAfterDeadlock() {
        TransactionalState.Mark before = savepoint;
        if (before == null) {
            close();
            return restartTransaction();
        }
        if (requireNonNull(current).context().isUnrepeatable()) {
            return false;
        }
        before.rollBack();
        close();
        return true;
    }

    /** Undoes a statement that is the first of its transaction, if it can be run again, and tells whether it has. */
    private boolean restartTransaction() {
        if (current == null || current.context().isUnrepeatable()) {
            return false;
        }
        session.states().restart(invocation.wholeTransaction());
        return true;
    }

    /** Returns the table of a write that loses nothing by starting its transaction again after a deadlock. */
    private WriteContentionQueue.@Nullable Table restartableWrite() {
        return beginsTransaction && statement.last().text().syntax() instanceof Modification write
                ? new WriteContentionQueue.Table(
                        session.shards().database(), write.table().name().name())
                : null;
    }

    private WriteContentionQueue contention() {
        return session.shards().coordinator().contention();
    }
}
