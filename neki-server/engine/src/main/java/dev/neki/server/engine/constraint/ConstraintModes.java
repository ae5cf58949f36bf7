package dev.neki.server.engine.constraint;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.List;

/** Which deferrable constraints are deferred now, by their declarations and the transaction's SET CONSTRAINTS. */
final class ConstraintModes {
    private final List<SessionStatement.SetConstraints> changes;

    ConstraintModes(ExecutionContext context) {
        this.changes = context.shards().replayed().stream()
                .filter(sql -> sql.startsWith("SET CONSTRAINTS"))
                .map(sql -> (SessionStatement.SetConstraints) Parser.parse(sql).getFirst())
                .toList();
    }

    boolean isDeferred(Relation table, String name, boolean initiallyDeferred) {
        return changes.reversed().stream()
                .filter(change -> change.names().isEmpty()
                        || change.names().stream()
                                .anyMatch(each -> each.name().equals(name)
                                        && (each.schema() == null
                                                || each.schema().equals(table.schema()))))
                .findFirst()
                .map(SessionStatement.SetConstraints::deferred)
                .orElse(initiallyDeferred);
    }

    /** Whether the check of these changes waits. RESTRICT and the actions never do. */
    boolean isDeferred(CrossShardKey key, Change.Kind kind) {
        ForeignKey definition = key.definition();
        ForeignKey.Action action = kind == Change.Kind.DELETED
                ? definition.onDelete()
                : kind == Change.Kind.UPDATED ? definition.onUpdate() : ForeignKey.Action.NO_ACTION;
        return definition.deferrable()
                && action == ForeignKey.Action.NO_ACTION
                && isDeferred(key.referrer().table(), key.name(), definition.initiallyDeferred());
    }
}
