package dev.neki.server.engine.schema;

import dev.neki.parser.ast.Statement;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a transaction's statements were planned for, by epoch. A statement that has begun to write cannot be planned again when
 * the epoch advances, and need not be if the change is to other objects. Any thread may call it.
 */
final class PlannedObjects {
    private final Map<Long, Planned> byEpoch = new HashMap<>();
    private final IdentityHashMap<Frame, Running> running = new IdentityHashMap<>(2);

    /**
     * All that was planned in one epoch.
     *
     * @param schema as the session last saw it
     * @param committed the same without the session's own objects and changes, which no other session can affect
     * @param tables those of ended statements too, since their keys may be checked at the commit
     */
    private record Planned(Schema schema, Schema committed, Set<TableName> tables) {}

    /** The statement is null if its plan does not say what it uses. */
    private record Running(long epoch, @Nullable Statement statement) {}

    synchronized void add(Frame frame, Schema schema, Schema committed, @Nullable Set<TableName> tables) {
        Planned known = byEpoch.get(schema.epoch());
        Set<TableName> all = known == null ? new HashSet<>() : known.tables();
        if (tables != null) {
            all.addAll(tables);
        }
        byEpoch.put(schema.epoch(), new Planned(schema, committed, all));
        running.put(frame, new Running(schema.epoch(), tables == null ? null : frame.statement()));
    }

    synchronized void remove(Frame frame) {
        running.remove(frame);
    }

    /** Whether all that was planned in an epoch would be planned alike in a later schema. */
    boolean holdIn(long epoch, Schema later) {
        Planned planned;
        List<Statement> statements = new ArrayList<>();
        synchronized (this) {
            Planned known = byEpoch.get(epoch);
            if (known == null) {
                return false;
            }
            planned = new Planned(known.schema(), known.committed(), Set.copyOf(known.tables()));
            for (Running each : running.values()) {
                Statement statement = each.statement();
                if (each.epoch() != epoch) {
                    continue;
                }
                if (statement == null) {
                    return false;
                }
                statements.add(statement);
            }
        }
        return new SchemaDifference(planned.committed(), later)
                .spares(new UsedObjects(planned.schema(), planned.tables(), statements));
    }

    synchronized void clear() {
        byEpoch.clear();
        running.clear();
    }
}
