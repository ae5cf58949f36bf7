package dev.neki.server.workflows.stream.merge;

import java.util.ArrayList;
import java.util.List;

/** All that the shards have committed between two cuts. */
public final class Round implements AutoCloseable {
    private final List<ShardLog> logs = new ArrayList<>();

    Round() {}

    List<ShardLog> logs() {
        return logs;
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
