package dev.neki.server.engine.executor;

import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.settings.SettingValues;
import org.jspecify.annotations.Nullable;

/**
 * What one attempt at a statement runs.
 *
 * @param schema the schema that the plan was made with
 * @param settings those in force when the attempt began
 */
record FramedPlan(Prepared prepared, StatementPlan plan, Schema schema, SettingValues settings, Frame frame) {
    /** Returns what the statement may change in the catalog, or null if that may be anything. */
    @Nullable
    ChangeScope changeScope() {
        return ChangeScope.of(frame.statement());
    }
}
