package dev.neki.server.engine.transactionblock;

import dev.neki.parser.ast.TransactionMode;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.ClientChannel;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The transaction as the client sees it: implicit, begun with BEGIN, or failed; its savepoints; and its clock. */
public final class TransactionBlock {
    private static final long NOT_STARTED = -1;
    private static final int MAX_SAVEPOINTS = 250_000;

    private final Transaction transaction;
    private final TransactionalStates states;
    private final ClientChannel client;

    /** From Postgres 18 on, the statements that follow another before a Sync are in a block. */
    private final boolean pipelineIsBlock;

    private final List<Named> savepoints = new ArrayList<>();
    private TransactionStatus status = TransactionStatus.IDLE;
    private long transactionMicros = NOT_STARTED;
    private long statementMicros;
    private @Nullable Characteristics inherited;
    private boolean used;
    private boolean severalStatements;
    private boolean pipelined;
    private boolean awaitsSync;
    private int routineDepth;
    private final AtomicLong unrepeatableWork = new AtomicLong();

    private record Named(String name, TransactionalState.Mark mark) {}

    /** Takes the major version of the shards' Postgres. */
    public TransactionBlock(
            Transaction transaction, TransactionalStates states, ClientChannel client, int majorVersion) {
        this.transaction = transaction;
        this.states = states;
        this.client = client;
        this.pipelineIsBlock = majorVersion >= 18;
    }

    public TransactionStatus status() {
        return status;
    }

    /** Whether the transaction ends with the batch of messages. */
    public boolean isImplicit() {
        return status == TransactionStatus.IDLE;
    }

    /** Reads the clock for a statement that has arrived. */
    public void startStatement() {
        pipelined |= used && pipelineIsBlock;
        states.onStatement();
        statementMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        if (transactionMicros == NOT_STARTED) {
            transactionMicros = statementMicros;
        }
    }

    /**
     * Does the same for a simple query. Postgres does not commit after one that follows extended-protocol statements with no
     * Sync between, so the transaction is then treated as a block until that Sync comes.
     */
    public void startQuery() {
        startStatement();
        if (pipelined && status == TransactionStatus.IDLE) {
            awaitsSync = true;
            status = TransactionStatus.IN_TRANSACTION;
        }
    }

    /** Makes a transaction that only {@link #startQuery} has kept open an implicit one again. */
    public void sync() {
        if (awaitsSync) {
            awaitsSync = false;
            status = TransactionStatus.IDLE;
        }
    }

    public Instant transactionTime() {
        return Instant.EPOCH.plus(
                transactionMicros == NOT_STARTED ? statementMicros : transactionMicros, ChronoUnit.MICROS);
    }

    public Instant statementTime() {
        return Instant.EPOCH.plus(statementMicros, ChronoUnit.MICROS);
    }

    /** Whether nothing has happened in the transaction yet, so that the next statement can be all of it. */
    public boolean isFresh() {
        return status == TransactionStatus.IDLE && !used && transaction.isPristine();
    }

    /** Takes note that a statement has run in the transaction. */
    public void markUsed() {
        states.onStatement();
        used = true;
    }

    /** Says whether the statements come from a simple query that has several, which counts as a block. */
    public void setSeveralStatements(boolean several) {
        severalStatements = several;
        if (several) {
            sync();
        }
    }

    /** Whether statements that need a transaction block, such as LOCK, may run. */
    public boolean inBlock() {
        return status != TransactionStatus.IDLE || severalStatements || pipelined || isInRoutine();
    }

    /** Whether the running statement is one of interpreted code. */
    public boolean isInRoutine() {
        return routineDepth > 0;
    }

    /** Runs a statement of interpreted code, which counts as being in a block. */
    public <T> T inRoutine(Supplier<T> statement) {
        routineDepth++;
        try {
            return statement.get();
        } finally {
            routineDepth--;
        }
    }

    /** Runs the COMMIT or ROLLBACK of a procedure. The client's statement goes on, in a new transaction. */
    public void endInRoutine(boolean commit, boolean chain) {
        Characteristics characteristics = transaction.characteristics();
        end(commit);
        transactionMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        if (chain) {
            inherit(characteristics);
        }
    }

    /** Takes note of what no rollback undoes, such as a notice, so that no running routine starts again. For any thread. */
    public void noteUnrepeatableWork() {
        unrepeatableWork.incrementAndGet();
    }

    /** Returns a number that {@link #noteUnrepeatableWork} changes. */
    public long unrepeatableWork() {
        return unrepeatableWork.get();
    }

    /** Throws 25P02 if the transaction has failed. */
    public void requireNotFailed() {
        if (status == TransactionStatus.FAILED) {
            throw new PostgresException(
                    SqlState.IN_FAILED_SQL_TRANSACTION,
                    "current transaction is aborted, commands ignored until end of transaction block");
        }
    }

    /** Whether {@link #endImplicit} and {@link #abort} would not block. */
    public boolean endsAtOnce() {
        return transaction.endsAtOnce() && states.onlyShardsHaveWork();
    }

    /** Whether the event loop can start the commit on the shards by itself, because nothing in the router has work to do first. */
    public boolean canStartCommit() {
        return transaction.canStartCommit() && states.onlyShardsHaveWork();
    }

    /** Commits, unless the client has begun a transaction. */
    public void endImplicit() {
        if (status == TransactionStatus.IDLE) {
            end(true);
        }
    }

    /** Returns the status that {@link #abort} will leave. */
    public TransactionStatus statusAfterAbort() {
        return status == TransactionStatus.IDLE || awaitsSync ? TransactionStatus.IDLE : TransactionStatus.FAILED;
    }

    /** Undoes the statement that has failed, and with it the transaction or what followed the last savepoint. */
    public void abort() {
        sync();
        if (status == TransactionStatus.IDLE) {
            end(false);
            return;
        }
        status = TransactionStatus.FAILED;
        if (savepoints.isEmpty()) {
            Characteristics chained = inherited;
            end(false);
            if (chained != null) {
                inherit(chained);
            }
            status = TransactionStatus.FAILED;
            return;
        }
        try {
            savepoints.getLast().mark().rollBack();
        } catch (PostgresException lost) {
            // Work from before the savepoint is gone too, so no savepoint can be gone back to.
            end(false);
            status = TransactionStatus.FAILED;
        }
    }

    /** Whether {@link #run} would not block. */
    public boolean runsAtOnce(TransactionStatement statement) {
        return statement instanceof TransactionStatement.Begin
                || statement instanceof TransactionStatement.Savepoint
                || statement instanceof TransactionStatement.Release
                || endsAtOnce();
    }

    /** Runs a statement, and returns its tag. */
    public String run(TransactionStatement statement) {
        sync();
        return switch (statement) {
            case TransactionStatement.Begin begin -> begin(begin);
            case TransactionStatement.Commit commit -> finish("COMMIT", commit.chain());
            case TransactionStatement.Rollback rollback -> finish("ROLLBACK", rollback.chain());
            case TransactionStatement.Savepoint savepoint -> savepoint(savepoint.name());
            case TransactionStatement.Release release -> release(release.name());
            case TransactionStatement.RollbackTo rollback -> rollBackTo(rollback.name());
            case TransactionStatement.PrepareTransaction prepare
            when status == TransactionStatus.FAILED -> finish("ROLLBACK", false);
            case TransactionStatement.PrepareTransaction prepare -> throw clientTwoPhase();
            case TransactionStatement.CommitPrepared commit -> throw clientTwoPhase();
            case TransactionStatement.RollbackPrepared rollback -> throw clientTwoPhase();
        };
    }

    /** Applies the modes of BEGIN or SET TRANSACTION. */
    public void setModes(List<TransactionMode> modes) {
        new ModeChange(transaction, !savepoints.isEmpty()).apply(modes);
    }

    private String begin(TransactionStatement.Begin begin) {
        if (status != TransactionStatus.IDLE) {
            client.notice(
                    Diagnostic.warning(SqlState.ACTIVE_SQL_TRANSACTION, "there is already a transaction in progress"));
        }
        status = TransactionStatus.IN_TRANSACTION;
        setModes(begin.modes());
        return begin.start() ? "START TRANSACTION" : "BEGIN";
    }

    private String finish(String command, boolean chain) {
        if (chain) {
            requireExplicit(command + " AND CHAIN");
        } else if (status == TransactionStatus.IDLE) {
            client.notice(
                    Diagnostic.warning(SqlState.NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress"));
        }
        boolean commit = command.equals("COMMIT") && status != TransactionStatus.FAILED;
        Characteristics characteristics = transaction.characteristics();
        end(commit);
        transactionMicros = severalStatements || chain ? statementMicros : NOT_STARTED;
        if (chain) {
            status = TransactionStatus.IN_TRANSACTION;
            inherit(characteristics);
        }
        return commit ? "COMMIT" : "ROLLBACK";
    }

    /** Keeps the modes that AND CHAIN has passed on. An error undoes SET TRANSACTION, but must bring these back. */
    private void inherit(Characteristics chained) {
        inherited = chained;
        transaction.setCharacteristics(chained);
    }

    private String savepoint(String name) {
        requireExplicit("SAVEPOINT");
        if (savepoints.size() >= MAX_SAVEPOINTS) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "a transaction may have at most " + MAX_SAVEPOINTS + " savepoints");
        }
        savepoints.add(new Named(name, states.savepoint()));
        return "SAVEPOINT";
    }

    private String release(String name) {
        requireExplicit("RELEASE SAVEPOINT");
        int index = find(name);
        savepoints.get(index).mark().release();
        savepoints.subList(index, savepoints.size()).clear();
        return "RELEASE";
    }

    private String rollBackTo(String name) {
        requireExplicit("ROLLBACK TO SAVEPOINT");
        int index = find(name);
        savepoints.subList(index + 1, savepoints.size()).clear();
        savepoints.get(index).mark().rollBack();
        status = TransactionStatus.IN_TRANSACTION;
        return "ROLLBACK";
    }

    private void end(boolean commit) {
        try {
            states.end(commit);
        } finally {
            savepoints.clear();
            inherited = null;
            status = TransactionStatus.IDLE;
            transactionMicros = NOT_STARTED;
            used = false;
            pipelined = false;
        }
    }

    private int find(String name) {
        for (int index = savepoints.size() - 1; index >= 0; index--) {
            if (savepoints.get(index).name().equals(name)) {
                return index;
            }
        }
        throw new PostgresException("3B001", "savepoint \"" + name + "\" does not exist");
    }

    private void requireExplicit(String command) {
        if (status == TransactionStatus.IDLE) {
            throw needsBlock(command);
        }
    }

    /** Returns the error of a command that only a transaction block can hold. */
    public static PostgresException needsBlock(String command) {
        return new PostgresException(
                SqlState.NO_ACTIVE_SQL_TRANSACTION, command + " can only be used in transaction blocks");
    }

    private static PostgresException clientTwoPhase() {
        return PostgresException.unsupported(
                "prepared transactions are not supported through the router",
                "Use COMMIT, which is atomic across shards.");
    }
}
