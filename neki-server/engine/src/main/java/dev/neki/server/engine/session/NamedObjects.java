package dev.neki.server.engine.session;

import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.plancache.NamedStatements;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.SessionObjects;
import dev.neki.server.engine.portal.Cursor;
import dev.neki.server.engine.portal.Portals;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingValues;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Answers for a session what preparing and planning its statements need to know of it. */
record NamedObjects(
        Transaction transaction,
        SessionSettings settings,
        SessionSchema schemas,
        Portals portals,
        NamedStatements statements)
        implements SessionObjects {
    @Override
    public @Nullable Prepared queryOfCursor(String name) {
        Cursor cursor = portals.cursor(name);
        return cursor == null ? null : cursor.portal().prepared();
    }

    @Override
    public Prepared statement(String name) {
        return statements.get(name).current();
    }

    @Override
    public PlanningContext.SessionFacts facts(Prepared prepared, SettingValues values) {
        return new PlanningContext.SessionFacts(
                values.routing().shard(),
                values.forcedPlan(),
                settings.routersOwn().keySet(),
                prepared.text().refersToSession() ? portals.routerCursors() : Set.of(),
                transaction.characteristics().isolation().hasTransactionSnapshot(),
                schemas.hasTemporary(),
                values.get("transform_null_equals").equals("on"));
    }
}
