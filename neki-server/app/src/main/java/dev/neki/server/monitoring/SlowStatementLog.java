package dev.neki.server.monitoring;

import static java.util.Objects.requireNonNullElse;

import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.activity.StatementStatistics;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each statement that takes long, in the form that has no constants and so no secrets. */
public final class SlowStatementLog implements StatementStatistics.Observer {
    private static final Logger LOG = LoggerFactory.getLogger(SlowStatementLog.class);
    private static final int DEFAULT_MILLIS = 1000;
    private static final Pattern LINE_BREAKS = Pattern.compile("[\\p{Cntrl}\\v]+");

    private volatile long thresholdNanos = Long.MAX_VALUE;

    /** Sets how long is long: null for the default, and a negative number to log nothing. */
    public void setThreshold(@Nullable Integer millis) {
        int wanted = requireNonNullElse(millis, DEFAULT_MILLIS);
        thresholdNanos = wanted < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(wanted);
    }

    @Override
    public void completed(StatementCounters.Key statement, long nanos, long rows, int shards) {
        if (nanos >= thresholdNanos) {
            String line = statement.role() + "@" + statement.database() + ": " + statement.text();
            LOG.info(
                    "{} ms, {} rows, {} shards, {}",
                    TimeUnit.NANOSECONDS.toMillis(nanos),
                    rows,
                    shards,
                    LINE_BREAKS.matcher(line).replaceAll(" "));
        }
    }

    @Override
    public void failed(String sqlState) {}
}
