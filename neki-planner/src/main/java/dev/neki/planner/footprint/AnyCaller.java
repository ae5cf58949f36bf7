package dev.neki.planner.footprint;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import java.util.List;
import java.util.function.Consumer;

/** Finds what code may do for any role and under any search path, so that each name counts for all that it could mean. */
final class AnyCaller {
    /** No role can have this name. */
    private static final String ROLE = "public";

    private static final List<String> PATH = List.of(PgSchema.CATALOG);

    private AnyCaller() {}

    static Footprint explore(Placements placements, Consumer<Reach> start) {
        return explore(placements, start, new Exploration(false));
    }

    static Footprint explore(Placements placements, Consumer<Reach> start, Exploration exploration) {
        Binder binder = new Binder(placements.catalog(), PATH, ROLE);
        start.accept(new Reach(placements, binder, memo(placements), Caller.of(null, null), exploration));
        return exploration.finish();
    }

    static Memo memo(Placements placements) {
        return Memo.of(placements, PATH, ROLE);
    }

    /** Whether a walk is one of these. */
    static boolean walks(Reach reach) {
        return reach.binder().role().equals(ROLE);
    }
}
