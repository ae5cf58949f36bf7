package dev.neki.planner.footprint;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Selection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Consumer;

/**
 * The stored code that a statement or a call may come to run, for any role and under any search path.
 *
 * @param routines the functions and procedures that are not in C, the router's own included
 * @param views the queries of the views
 */
public record ReachedCode(Footprint footprint, Set<PgFunction> routines, Set<String> views) {
    private record ByStatement(Map<Statement, ReachedCode> known) {}

    private record AnyRoutine(boolean exists) {}

    /** The result is remembered for as long as the catalog and the statement are. */
    public static ReachedCode of(Statement statement, Placements placements) {
        Map<Statement, ReachedCode> known = AnyCaller.memo(placements)
                .get(
                        ByStatement.class,
                        ByStatement.class,
                        () -> new ByStatement(Collections.synchronizedMap(new WeakHashMap<>())))
                .known();
        ReachedCode code = known.get(statement);
        if (code == null) {
            code = find(placements, reach -> reach.byName(() -> List.of(statement)));
            known.put(statement, code);
        }
        return code;
    }

    /** Whether a statement may call a user's routine. That costs next to nothing in a database that has none. */
    public static boolean hasRoutines(Statement statement, Placements placements) {
        return hasRoutines(placements.catalog())
                && !of(statement, placements).usersRoutines().isEmpty();
    }

    /** Whether users have defined any routine. */
    public static boolean hasRoutines(Catalog catalog) {
        return catalog.derived(
                        AnyRoutine.class,
                        () -> new AnyRoutine(
                                Selection.USERS_FUNCTIONS.in(catalog).stream().anyMatch(ReachedCode::isUsersRoutine)))
                .exists();
    }

    static ReachedCode of(PgFunction function, Placements placements) {
        return AnyCaller.memo(placements)
                .get(
                        List.of(ReachedCode.class, function.oid()),
                        ReachedCode.class,
                        () -> find(placements, reach -> reach.routines().function(function)));
    }

    /** Returns the routines that users have defined. */
    public List<PgFunction> usersRoutines() {
        return routines.stream().filter(ReachedCode::isUsersRoutine).toList();
    }

    static boolean isUsersRoutine(PgFunction function) {
        return !function.isBuiltIn()
                && !function.schema().equals(Placements.INTERNAL_SCHEMA)
                && (function.language().equals("sql") || function.language().equals("plpgsql"));
    }

    private static ReachedCode find(Placements placements, Consumer<Reach> start) {
        Exploration exploration = new Exploration(false);
        Footprint footprint = AnyCaller.explore(placements, start, exploration);
        return new ReachedCode(footprint, exploration.routines(), exploration.views());
    }
}
