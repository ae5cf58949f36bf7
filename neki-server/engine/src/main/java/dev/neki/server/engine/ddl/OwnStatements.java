package dev.neki.server.engine.ddl;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;

/** Runs writes that DDL needs through the planner, as the client. */
final class OwnStatements {
    private OwnStatements() {}

    /** Returns the count of rows that a statement has written. */
    static long write(ExecutionContext context, String sql, Bindings bindings) {
        try (StatementRun run = context.start(context.plan(sql, bindings.types()), bindings)) {
            while (run.next() != null) {
                context.checkCanceled();
            }
            return CommandTags.count(run.tag(0));
        }
    }
}
