package dev.neki.server.engine.sequence;

import dev.neki.server.engine.context.ExecutionContext;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The blocks that one router has reserved, of all sequences in all databases. It is safe for any number of threads. */
public final class Sequences {
    private final Map<Key, SequenceCache> caches = new ConcurrentHashMap<>();

    private record Key(String database, int sequence) {}

    /** Returns the sequence functions for one execution of a statement. */
    public SequenceFunctions functions(ExecutionContext context) {
        return new SequenceFunctions(context, sequence -> cache(context.schema().database(), sequence.oid()));
    }

    SequenceCache cache(String database, int sequence) {
        return caches.computeIfAbsent(new Key(database, sequence), absent -> new SequenceCache());
    }
}
