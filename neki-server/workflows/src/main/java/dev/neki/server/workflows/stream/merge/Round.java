package dev.neki.server.workflows.stream.merge;

import dev.neki.server.workflows.stream.slot.Cut;
import java.util.ArrayList;
import java.util.List;

/** What the shards have committed up to one or more cuts, which is read in one piece. */
public final class Round implements AutoCloseable {
    /** Each {@link Part} takes some hundred bytes of the heap until its round has been sent. */
    public static final long MAX_PARTS = Runtime.getRuntime().maxMemory() / 1024;

    private final List<ShardLog> logs = new ArrayList<>();

    private final List<Cut> cuts;

    Round(List<Cut> cuts) {
        this.cuts = cuts;
    }

    List<Cut> cuts() {
        return cuts;
    }

    List<ShardLog> logs() {
        return logs;
    }

    /** Returns how many more parts it may take. */
    long room() {
        return MAX_PARTS - logs.stream().mapToLong(log -> log.parts().size()).sum();
    }

    /** Whether it has no change for the consumer. */
    public boolean isEmpty() {
        return logs.stream().flatMap(log -> log.parts().stream()).allMatch(part -> part.changes == 0);
    }

    @Override
    public void close() {
        logs.forEach(ShardLog::close);
    }
}
