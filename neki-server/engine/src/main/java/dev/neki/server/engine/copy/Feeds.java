package dev.neki.server.engine.copy;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.execution.ExecutionContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The COPY statements on all of a table's shards, which end, fail and report as one. */
final class Feeds implements AutoCloseable {
    /** How long, after an error, the other shards get to find one on an earlier line. */
    private static final Duration LAST_CHANCE = Duration.ofSeconds(10);

    private final ExecutionContext context;
    private final List<Feed> feeds;
    private final boolean copies;
    private final CopyContext places;
    private final CopyNotices notices;

    /**
     * Takes a feed for each shard.
     *
     * @param copies whether all get the same rows, so that the first speaks for all
     */
    Feeds(ExecutionContext context, List<Feed> feeds, boolean copies, CopyContext places, CopyNotices notices) {
        this.context = context;
        this.feeds = feeds;
        this.copies = copies;
        this.places = places;
        this.notices = notices;
    }

    void start() {
        feeds.stream().filter(feed -> !feed.holds()).forEach(Feed::start);
    }

    /** Sends each row to the shard at its index. */
    void add(InputRows rows, int[] shards) {
        for (int row = 0; row < rows.count(); row++) {
            feeds.get(shards[row]).add(rows, row);
        }
    }

    void addToAll(InputRows rows) {
        for (Feed feed : feeds) {
            for (int row = 0; row < rows.count(); row++) {
                feed.add(rows, row);
            }
        }
    }

    void flush() {
        feeds.forEach(Feed::flush);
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
        for (Feed feed : feeds) {
            if (feed.holds()) {
                feed.sendHeld();
                complete(List.of(feed));
            }
        }
        notices.finish();
        return copies
                ? feeds.getFirst().stored()
                : feeds.stream().mapToLong(Feed::stored).sum();
    }

    private void complete(List<Feed> running) {
        running.forEach(feed -> feed.end(true));
        for (Feed feed : running) {
            while (!feed.awaitEnd(CopyInput.PATIENCE)) {
                check();
            }
        }
        check();
        running.forEach(Feed::settle);
    }

    /** Returns the error to raise for a fault that the router has found on a line. */
    PostgresException failure(PostgresException cause, long line) {
        return cause.diagnostic().isFatal() ? cause : earliest(places.at(cause.diagnostic(), line));
    }

    private boolean hasFailed() {
        for (Feed feed : feeds) {
            for (Diagnostic notice = feed.nextNotice(); notice != null; notice = feed.nextNotice()) {
                if (!copies || feed.equals(feeds.getFirst())) {
                    notices.add(notice, feed.lines());
                }
            }
        }
        return notices.isOverLimit() || feeds.stream().anyMatch(feed -> feed.error() != null);
    }

    /** Lets each shard read the rows that it has been sent, and returns the error that one Postgres would meet first. */
    private PostgresException earliest(@Nullable Report own) {
        List<Feed> sound = feeds.stream().filter(feed -> feed.error() == null).toList();
        sound.forEach(feed -> feed.end(false));
        long deadline = System.nanoTime() + LAST_CHANCE.toNanos();
        sound.forEach(feed -> feed.awaitEnd(Duration.ofNanos(Math.max(0, deadline - System.nanoTime()))));
        List<Report> errors = new ArrayList<>();
        for (Feed feed : feeds) {
            Diagnostic error = feed.error();
            if (error != null && !(sound.contains(feed) && error.sqlState().equals(SqlState.QUERY_CANCELED))) {
                errors.add(places.translate(error, feed.lines()));
            }
        }
        if (hasFailed() && notices.isOverLimit()) {
            errors.add(notices.overLimit());
        }
        if (own != null) {
            errors.add(own);
        }
        Report first = Collections.min(
                errors, Comparator.comparingLong(Report::raisedAt).thenComparingLong(Report::line));
        notices.passOn(first.line());
        return first.diagnostic().toException();
    }

    @Override
    public void close() {
        feeds.forEach(Feed::close);
    }
}
