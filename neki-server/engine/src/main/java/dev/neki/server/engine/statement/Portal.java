package dev.neki.server.engine.statement;

import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.deadlock.WriteContentionQueue;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.activity.PoolDeadlocks;
import dev.neki.server.engine.execution.StatementRun;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A statement with its parameters, and how far it has run. Opening and running it block. */
public final class Portal {
    private static final int MAX_ATTEMPTS = 20;

    private final Session session;
    private final NamedStatement statement;
    private final Bindings bindings;
    private final Use use;
    private @Nullable StatementAttempt current;
    private @Nullable StatementRun run;
    private @Nullable RowBatch rest;
    private LongFunction<String> tags = rows -> "SELECT 0";
    private long sent;
    private long nanos;
    private long relayedAt;
    private boolean done;
    private boolean first;
    private @Nullable String fixedTag;

    /**
     * How the client goes on to use a portal, as far as it has said.
     *
     * @param alone the statement is a whole transaction
     * @param drained it runs to its end before anything else does
     */
    public record Use(boolean alone, boolean drained) {
        private static final Use WHOLE = new Use(true, true);

        public static Use of(boolean alone, boolean drained) {
            return alone && drained ? WHOLE : new Use(alone, drained);
        }
    }

    public Portal(Session session, NamedStatement statement, Bindings bindings, Use use) {
        this.session = session;
        this.statement = statement;
        this.bindings = bindings;
        this.use = use;
    }

    public Prepared prepared() {
        return statement.last();
    }

    public Use use() {
        return use;
    }

    public Bindings bindings() {
        return bindings;
    }

    /** Has it end with the tag of the statement that it stands for. */
    public void standFor(String tag) {
        fixedTag = tag;
    }

    /** Returns the columns, or null if there are no rows, and takes it that the client hears of them. */
    public @Nullable List<ColumnDescription> describe() {
        return statement.describe();
    }

    /** Does what Bind does: plans, and has a read take its snapshot. */
    public void open() {
        if (prepared().text().isPlanned()) {
            retrying(this::started);
        } else {
            statement.current(session);
        }
    }

    /** Takes note that the event loop runs the statement, on one shard. */
    public void startRelay() {
        session.progress().running(prepared().counters(session));
        relayedAt = System.nanoTime();
    }

    /** Takes note that the event loop has run the statement to its end. */
    public void endRelay(long rows) {
        markDone(System.nanoTime() - relayedAt, rows, 1);
    }

    private void markDone(long elapsed, long rows, int shards) {
        done = true;
        statement.markResultKnown();
        session.progress().completed(prepared().counters(session), elapsed, rows, shards);
    }

    /**
     * Runs on.
     *
     * @param maxRows the most rows to pass on, or 0 for all
     * @return the command tag, or null if the limit was reached
     */
    public @Nullable String execute(long maxRows, Consumer<RowBatch> client) {
        if (done) {
            return again();
        }
        if (prepared().text().syntax() instanceof TransactionStatement control) {
            done = true;
            return session.block().run(control);
        }
        long limit = maxRows <= 0 ? Long.MAX_VALUE : maxRows;
        long before = sent;
        while (sent - before < limit) {
            RowBatch batch = next(limit - (sent - before));
            if (batch == null) {
                String tag = tag(sent - before);
                // A portal that is run in parts counts the rows of the last part, even if it has written more.
                return before == 0 ? tag : CommandTags.withCount(tag, sent - before);
            }
            client.accept(batch);
        }
        return null;
    }

    /** Returns at least one row and at most so many, or null at the end. */
    @Nullable
    RowBatch next(long most) {
        if (done) {
            return null;
        }
        session.block().markUsed();
        RowBatch batch =
                rest != null ? rest : retrying(() -> new Next(started().next())).batch();
        rest = null;
        if (batch == null) {
            StatementRun ended = started();
            tags = ended::tag;
            StatementAttempt finished = Objects.requireNonNull(current);
            finished.finish();
            markDone(nanos, sent, finished.shardsUsed());
            return null;
        }
        int count = batch.count();
        if (count > most) {
            count = (int) most;
            int cut = batch.offsetAfter(count);
            rest = new RowBatch(batch.bytes(), cut, batch.end());
            batch = new RowBatch(batch.bytes(), batch.start(), cut);
        }
        sent += count;
        return batch;
    }

    private String tag(long rows) {
        String tag = fixedTag == null ? tags.apply(rows) : fixedTag;
        close();
        return tag;
    }

    /** Opens the portal as a part of another statement. */
    StatementRun asRun() {
        open();
        return new StatementRun() {
            @Override
            public @Nullable RowBatch next() {
                return Portal.this.next(Long.MAX_VALUE);
            }

            @Override
            public String tag(long rowsSent) {
                return Portal.this.tag(rowsSent);
            }

            @Override
            public void close() {
                Portal.this.close();
            }
        };
    }

    private record Next(@Nullable RowBatch batch) {}

    /** Whether closing it has work to do. */
    boolean isOpen() {
        return run != null;
    }

    /** Releases what the statement holds. */
    public void close() {
        StatementRun open = run;
        run = null;
        rest = null;
        if (open != null) {
            open.close();
        }
    }

    private String again() {
        if (prepared().columns() == null) {
            throw new PostgresException(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "portal cannot be run again");
        }
        return CommandTags.withCount(tags.apply(0), 0);
    }

    private StatementRun started() {
        if (run == null) {
            Prepared prepared =
                    prepared().text().isPlanned() || current != null ? statement.current(session) : prepared();
            PositionedWrite keyed = PositionedWrite.of(prepared, bindings, session);
            current = keyed == null
                    ? new StatementAttempt(session, prepared, bindings, use)
                    : new StatementAttempt(session, keyed.prepared(), keyed.bindings(), use);
            run = current.start();
        }
        return run;
    }

    /** Returns the table of a write that loses nothing by starting its transaction again after a deadlock. */
    private WriteContentionQueue.@Nullable Table restartableWrite() {
        return first && prepared().text().syntax() instanceof Modification write
                ? new WriteContentionQueue.Table(
                        session.login().database(), write.table().name().name())
                : null;
    }

    private WriteContentionQueue contention() {
        return session.services().coordinator().contention();
    }

    private <T> T retrying(Supplier<T> work) {
        session.progress().running(prepared().counters(session));
        if (current == null) {
            Transaction transaction = session.transaction();
            first = use.alone()
                    || (use.drained()
                            && transaction.isEmpty()
                            && !transaction.characteristics().isolation().hasTransactionSnapshot());
        }
        for (int attempt = 1; ; attempt++) {
            long start = System.nanoTime();
            try {
                WriteContentionQueue.Table table = sent == 0 ? restartableWrite() : null;
                return table == null ? work.get() : session.transaction().queueForWrite(table, work);
            } catch (StaleSchemaException stale) {
                session.schema().heardOf(stale.epoch());
                close();
                if (sent > 0 || attempt == MAX_ATTEMPTS || current == null || !current.undo()) {
                    throw stale;
                }
            } catch (PostgresException failure) {
                WriteContentionQueue.Table table = restartableWrite();
                if (PoolDeadlocks.caused(session.transaction().failure())) {
                    prepared().connectFirstFromNowOn();
                    if (!use.alone()) {
                        throw failure;
                    }
                } else if (table != null && failure.sqlState().equals(SqlState.DEADLOCK_DETECTED)) {
                    contention().deadlockedAt(table);
                } else {
                    throw failure;
                }
                close();
                if (sent > 0 || attempt == MAX_ATTEMPTS || current == null || !current.undoTransaction()) {
                    throw failure;
                }
            } finally {
                nanos += System.nanoTime() - start;
            }
        }
    }
}
