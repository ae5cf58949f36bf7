package dev.neki.server.plpgsql;

import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.PgFunction;
import java.util.List;

/** The body of a routine in the language SQL. All sessions may share one. */
final class SqlProgram {
    private final List<Statement> statements;
    private final ColumnConflicts conflicts = new ColumnConflicts();
    private final SubstitutionCache substitutions = new SubstitutionCache();

    SqlProgram(PgFunction routine) {
        statements = routine.sqlSteps().stream()
                .map(step -> step instanceof RoutineBody.Return result
                        ? Expressions.select(result.value())
                        : (Statement) step)
                .toList();
    }

    List<Statement> statements() {
        return statements;
    }

    SubstitutionCache substitutions() {
        return substitutions;
    }

    ColumnConflicts conflicts() {
        return conflicts;
    }
}
