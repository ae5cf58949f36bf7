package dev.neki.server.engine.activity;

import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The executions of the statements of one shape, by one role in one database. Any thread may use it. */
public final class StatementCounters {
    private final Key key;
    private final @Nullable Sample sample;
    private final LongAdder calls = new LongAdder();
    private final LongAdder errors = new LongAdder();
    private final LongAdder nanos = new LongAdder();
    private final LongAccumulator maxNanos = new LongAccumulator(Math::max, 0);
    private final LongAdder rows = new LongAdder();
    private final LongAdder shards = new LongAdder();
    private final LongAdder multiShardCalls = new LongAdder();
    private volatile boolean dropped;

    /** Whose statements they are. The text is a {@link StatementShape}, and is safe to log. */
    public record Key(String database, String role, String text) {}

    /** One of the statements, which the planner takes. It holds a client's values, so it must not be shown. */
    public record Sample(String sql, List<Integer> parameterTypes, List<String> searchPath) {}

    /**
     * The sums at one moment. Failed executions count in {@code errors} alone.
     *
     * @param rows those sent to clients
     * @param shards the shards that each call has used, added up
     * @param multiShardCalls the calls that have used more than one
     */
    public record Totals(
            long calls, long errors, long nanos, long maxNanos, long rows, long shards, long multiShardCalls) {}

    StatementCounters(Key key, @Nullable Sample sample) {
        this.key = key;
        this.sample = sample;
    }

    public Key key() {
        return key;
    }

    /** Returns a sample, unless the statements have no plan or are very long. */
    public @Nullable Sample sample() {
        return sample;
    }

    public Totals totals() {
        return new Totals(
                calls.sum(),
                errors.sum(),
                nanos.sum(),
                maxNanos.get(),
                rows.sum(),
                shards.sum(),
                multiShardCalls.sum());
    }

    /** Whether it has been reset or has made room, so that its holder must ask for another. */
    public boolean isDropped() {
        return dropped;
    }

    void drop() {
        dropped = true;
    }

    void add(long elapsed, long rowsSent, int shardsUsed) {
        calls.increment();
        nanos.add(elapsed);
        maxNanos.accumulate(elapsed);
        rows.add(rowsSent);
        shards.add(shardsUsed);
        if (shardsUsed > 1) {
            multiShardCalls.increment();
        }
    }

    void addError() {
        errors.increment();
    }
}
