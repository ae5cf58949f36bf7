package dev.neki.server.engine.copy;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardCopy;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;

/** A COPY that one shard runs by itself, with the data passing through unread. */
record Relay(ExecutionContext context, ShardId shard) {
    /** Runs a COPY FROM STDIN, and returns its tag. */
    String in(String sql, boolean verbatim) {
        ShardCopy copy = context.shards().copyIn(call(sql, verbatim));
        ClientCopy client = context.client().copy();
        client.beginIn(copy.format(), copy.columns());
        try {
            byte[] data = {};
            while (data != null && copy.error() == null) {
                if (data.length > 0) {
                    copy.write(data, data.length);
                }
                passNotices(copy);
                data = client.read(CopyInput.POLL_INTERVAL);
            }
        } catch (PostgresException broken) {
            throw earlier(copy, broken);
        }
        return finish(copy);
    }

    /** Runs a COPY FROM STDIN with no rows, since Postgres rejects a view or a sequence only once it has asked for them. */
    void withoutData(String sql) {
        finish(context.shards().copyIn(call(sql, true)));
    }

    /** Runs a COPY FROM STDIN on data that the router has. */
    void in(String sql, ByteSpool data) {
        ShardCopy copy = context.shards().copyIn(call(sql, false));
        data.sendTo(copy);
        finish(copy);
    }

    private String finish(ShardCopy copy) {
        copy.end(true);
        awaitEnd(copy);
        Diagnostic error = copy.error();
        if (error != null) {
            throw error.toException();
        }
        return copy.tag();
    }

    /**
     * Returns the shard's error if the data had one before it was cut off, or else the cause with the shard's line
     * number.
     */
    private PostgresException earlier(ShardCopy copy, PostgresException cause) {
        copy.end(false);
        awaitEnd(copy);
        Diagnostic error = copy.error();
        if (error == null || cause.diagnostic().isFatal()) {
            return cause;
        }
        return error.sqlState().equals(SqlState.QUERY_CANCELED)
                ? cause.diagnostic().with(Field.WHERE, error.field(Field.WHERE)).toException()
                : error.toException();
    }

    private void awaitEnd(ShardCopy copy) {
        while (!copy.awaitEnd(CopyInput.POLL_INTERVAL)) {
            passNotices(copy);
        }
        passNotices(copy);
    }

    private void passNotices(ShardCopy copy) {
        context.checkCanceled();
        for (Diagnostic notice = copy.nextNotice(); notice != null; notice = copy.nextNotice()) {
            context.client().notice(notice);
        }
    }

    /** Runs a COPY TO STDOUT of so many columns, and returns its tag. */
    String out(String sql, boolean verbatim, Format format, int columns) {
        try (ShardRows rows = context.shards().start(call(sql, verbatim))) {
            RowBatch batch = rows.next();
            ClientCopy client = context.client().copy();
            client.beginOut(format, columns);
            for (; batch != null; batch = rows.next()) {
                client.write(batch.bytes(), batch.start(), batch.length());
            }
            client.endOut();
            return rows.tag();
        }
    }

    /** Runs a COPY whose data does not concern the client, and returns its tag. */
    String onServer(String sql, boolean verbatim) {
        return context.shards().run(call(sql, verbatim).with(Trait.WRITES)).tag();
    }

    private ShardCall call(String sql, boolean verbatim) {
        return ShardCall.script(shard, sql).with(Trait.DRAINED).withIf(verbatim, Trait.VERBATIM);
    }
}
