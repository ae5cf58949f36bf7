package dev.neki.server.engine.copy;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.ExecutionContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The COPY statements on all of a table's shards, which end, fail and report as one. */
final class ShardFeeds implements AutoCloseable {
    /** How long the other shards get, after an error, to report one on an earlier line. */
    private static final Duration EARLIER_ERROR_TIMEOUT = Duration.ofSeconds(10);

    private final ExecutionContext context;
    private final List<ShardFeed> feeds;
    private final boolean copies;
    private final CopyErrorContext errorContext;
    private final CopyNotices notices;

    /**
     * Takes a feed for each shard.
     *
     * @param copies whether all shards get the same rows, so that only the first one's notices and count are reported
     */
    ShardFeeds(
            ExecutionContext context,
            List<ShardFeed> feeds,
            boolean copies,
            CopyErrorContext errorContext,
            CopyNotices notices) {
        this.context = context;
        this.feeds = feeds;
        this.copies = copies;
        this.errorContext = errorContext;
        this.notices = notices;
    }

    void start() {
        feeds.stream().filter(feed -> !feed.holds()).forEach(ShardFeed::start);
    }

    /** Sends each row to the shard at its index. */
    void add(InputRows rows, int[] shards) {
        for (int row = 0; row < rows.count(); row++) {
            feeds.get(shards[row]).add(rows, row);
        }
    }

    void addToAll(InputRows rows) {
        for (ShardFeed feed : feeds) {
            for (int row = 0; row < rows.count(); row++) {
                feed.add(rows, row);
            }
        }
    }

    void flush() {
        feeds.forEach(ShardFeed::flush);
    }

    /** Throws if the statement has failed anywhere. */
    void check() {
        context.checkCanceled();
        if (hasFailed()) {
            throw earliest(null);
        }
    }

    /** Frees the shards' connections for other calls. */
    void release() {
        complete(feeds.stream().filter(feed -> !feed.holds()).toList());
    }

    /** Ends the data, and returns how many rows were stored. */
    long finish() {
        release();
        // Writers of a reference table queue at its first copy, so that they cannot deadlock over the others.
        for (ShardFeed feed : feeds) {
            if (feed.holds()) {
                feed.sendHeld();
                complete(List.of(feed));
            }
        }
        notices.finish();
        return copies
                ? feeds.getFirst().stored()
                : feeds.stream().mapToLong(ShardFeed::stored).sum();
    }

    private void complete(List<ShardFeed> running) {
        running.forEach(feed -> feed.end(true));
        for (ShardFeed feed : running) {
            while (!feed.awaitEnd(CopyInput.POLL_INTERVAL)) {
                check();
            }
        }
        check();
        running.forEach(ShardFeed::recordResult);
    }

    /** Returns the error to raise for a fault that the router has found on a line. */
    PostgresException failure(PostgresException cause, long line) {
        return cause.diagnostic().isFatal() ? cause : earliest(errorContext.at(cause.diagnostic(), line));
    }

    private boolean hasFailed() {
        for (ShardFeed feed : feeds) {
            for (Diagnostic notice = feed.nextNotice(); notice != null; notice = feed.nextNotice()) {
                if (!copies || feed.equals(feeds.getFirst())) {
                    notices.add(notice, feed.lines());
                }
            }
        }
        return notices.isOverLimit() || feeds.stream().anyMatch(feed -> feed.error() != null);
    }

    /** Lets each shard read the rows that it has been sent, and returns the error that one Postgres would meet first. */
    private PostgresException earliest(@Nullable LineDiagnostic own) {
        List<ShardFeed> running =
                feeds.stream().filter(feed -> feed.error() == null).toList();
        running.forEach(feed -> feed.end(false));
        long deadline = System.nanoTime() + EARLIER_ERROR_TIMEOUT.toNanos();
        running.forEach(feed -> feed.awaitEnd(Duration.ofNanos(Math.max(0, deadline - System.nanoTime()))));
        List<LineDiagnostic> errors = new ArrayList<>();
        for (ShardFeed feed : feeds) {
            Diagnostic error = feed.error();
            if (error != null && !(running.contains(feed) && error.sqlState().equals(SqlState.QUERY_CANCELED))) {
                errors.add(errorContext.translate(error, feed.lines()));
            }
        }
        if (hasFailed() && notices.isOverLimit()) {
            errors.add(notices.overLimit());
        }
        if (own != null) {
            errors.add(own);
        }
        LineDiagnostic first = Collections.min(
                errors, Comparator.comparingLong(LineDiagnostic::raisedAt).thenComparingLong(LineDiagnostic::line));
        notices.passOn(first.line());
        return first.diagnostic().toException();
    }

    @Override
    public void close() {
        feeds.forEach(ShardFeed::close);
    }
}
