package dev.neki.planner.plan;

import dev.neki.topology.KeyValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values that one column of a shard key may have, computed from a statement's arguments. */
public interface KeySource {
    /**
     * Returns the values, or null if the router cannot tell. It neither blocks nor throws: a value that is not valid
     * is for the shard to report.
     */
    @Nullable
    List<KeyValue> values(Arguments arguments);

    /** Whether it may give several values, as an array or the list of an IN does. */
    default boolean isList() {
        return false;
    }

    /** Returns the source as SQL, for EXPLAIN. */
    String describe();
}
