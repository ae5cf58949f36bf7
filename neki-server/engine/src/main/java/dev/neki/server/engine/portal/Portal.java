package dev.neki.server.engine.portal;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Prepared;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A statement with its parameters, and how far it has run. Opening and running it block. */
public final class Portal {
    private final Executor executor;
    private final NamedStatement statement;
    private final Bindings bindings;
    private final Invocation invocation;
    private @Nullable Execution execution;
    private @Nullable RowBatch rest;
    private long sent;
    private boolean done;
    private boolean failed;
    private String name = "";
    private @Nullable String fixedTag;

    public Portal(Executor executor, NamedStatement statement, Bindings bindings, Invocation invocation) {
        this.executor = executor;
        this.statement = statement;
        this.bindings = bindings;
        this.invocation = invocation;
    }

    public Prepared prepared() {
        return statement.last();
    }

    public Invocation invocation() {
        return invocation;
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
        execution().open();
    }

    /** Takes note that the event loop has run the statement to its end, without the executor. */
    public void markRelayed() {
        done = true;
        statement.markResultKnown();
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
        long limit = maxRows <= 0 ? Long.MAX_VALUE : maxRows;
        long before = sent;
        while (sent - before < limit) {
            RowBatch batch = next(limit - (sent - before));
            if (batch == null) {
                String tag = fixedTag == null ? execution().tag(sent - before) : fixedTag;
                close();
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
        requireRunnable();
        failed = true;
        RowBatch batch = rest != null || done ? rest : execution().next();
        failed = false;
        rest = null;
        if (batch == null) {
            done = true;
            return null;
        }
        long count = execution().rows() - sent;
        if (count > most) {
            count = most;
            int cut = batch.offsetAfter(count);
            rest = new RowBatch(batch.bytes(), cut, batch.end());
            batch = new RowBatch(batch.bytes(), batch.start(), cut);
        }
        sent += count;
        return batch;
    }

    boolean hasFailed() {
        return failed;
    }

    void setName(String name) {
        this.name = name;
    }

    /** A portal that has failed stays so when its transaction goes back to a savepoint, since its place is lost. */
    void requireRunnable() {
        if (failed) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "portal \"" + name + "\" cannot be run");
        }
    }

    /** Returns a portal that runs another statement in the same way. */
    Portal withStatement(NamedStatement other, Bindings otherBindings) {
        return new Portal(executor, other, otherBindings, invocation);
    }

    /** Whether closing it has work to do. */
    boolean isOpen() {
        return execution != null && execution.isOpen();
    }

    /** Releases what the statement holds. */
    public void close() {
        rest = null;
        if (execution != null) {
            execution.close();
        }
    }

    private Execution execution() {
        if (execution == null) {
            execution = executor.execute(statement, bindings, invocation);
        }
        return execution;
    }

    private String again() {
        if (prepared().columns() == null) {
            throw new PostgresException(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "portal cannot be run again");
        }
        return execution == null ? "SELECT 0" : CommandTags.withCount(execution.tag(0), 0);
    }
}
