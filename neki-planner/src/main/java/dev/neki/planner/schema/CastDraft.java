package dev.neki.planner.schema;

import dev.neki.planner.catalog.PgCast;
import java.util.List;

/** A cast. */
final class CastDraft extends DraftObject {
    private final DatabaseDraft database;
    private final PgCast cast;

    CastDraft(DatabaseDraft database, PgCast cast) {
        this.database = database;
        this.cast = cast;
        database.casts.put(List.of(cast.source(), cast.target()), this);
        database.editor.put(cast);
        dependOn(database.drafts(cast.source(), cast.target(), cast.function()));
    }

    @Override
    String describe() {
        return "a cast to " + database.catalog().type(cast.target()).name();
    }

    @Override
    void remove() {
        database.casts.remove(List.of(cast.source(), cast.target()));
        database.editor.removeCast(cast.source(), cast.target());
    }
}
