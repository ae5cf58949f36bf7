package dev.neki.server.engine.schema;

import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction's statements were planned for, by epoch. A statement that has begun to write cannot be planned again when
 * the epoch advances, and need not be if the change is to other tables. Any thread may call it.
 */
final class PlannedTables {
    private final Map<Long, Planned> byEpoch = new HashMap<>();

    /** The tables are null once a statement has been planned that does not say which it uses. */
    private record Planned(Schema schema, @Nullable Set<TableName> tables) {}

    synchronized void add(Schema schema, @Nullable Set<TableName> tables) {
        Planned known = byEpoch.computeIfAbsent(schema.epoch(), epoch -> new Planned(schema, new HashSet<>()));
        if (tables == null || schema.uncommitted()) {
            byEpoch.put(schema.epoch(), new Planned(schema, null));
        } else if (known.tables() != null) {
            known.tables().addAll(tables);
        }
    }

    /** Whether all that was planned in an epoch would be planned alike in a later schema. */
    boolean holdIn(long epoch, Schema later) {
        Planned planned = copyOf(epoch);
        return planned != null
                && planned.tables() != null
                && new SchemaDifference(planned.schema(), later).spares(planned.tables());
    }

    private synchronized @Nullable Planned copyOf(long epoch) {
        Planned planned = byEpoch.get(epoch);
        return planned == null || planned.tables() == null
                ? null
                : new Planned(planned.schema(), Set.copyOf(planned.tables()));
    }

    synchronized void clear() {
        byEpoch.clear();
    }
}
