package dev.neki.server.engine.plan;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.planner.plan.Explanation;
import java.util.List;

/** A statement that acts on what the router keeps for a session: its transaction, settings, cursors and statements. */
public sealed interface CommandPlan {
    Explanation explanation();

    /** BEGIN, COMMIT, ROLLBACK and savepoints. */
    record TransactionControl(TransactionStatement statement) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Transaction Control").with("Command", statement.toSql());
        }
    }

    /** SET and RESET. */
    record Setting(SettingStatement statement) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Change Setting").with("Command", statement.toSql());
        }
    }

    /** Calls of {@code set_config} with known arguments. */
    record SetConfig(List<SetConfigCalls.Call> calls) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Set Config")
                    .with(
                            "Settings",
                            calls.stream().map(SetConfigCalls.Call::name).collect(joining(", ")));
        }
    }

    /** DECLARE, FETCH, MOVE and CLOSE. */
    record CursorCommand(CursorStatement statement, String sql) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Cursor").with("Command", statement.toSql());
        }
    }

    /** An UPDATE or a DELETE WHERE CURRENT OF a cursor that the router keeps. */
    record WriteAtCursor(Modification write, String cursor) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Write by Primary Key").with("Cursor", cursor);
        }
    }

    /** An EXPLAIN or a CREATE TABLE AS of an EXECUTE, which runs with the prepared statement in its place. */
    record WithPrepared(Statement outer, SessionStatement.Execute execute) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("With Prepared Statement").with("Name", execute.name());
        }
    }

    /** {@code SELECT pg_export_snapshot()}, for all shards at once. */
    record ExportSnapshot() implements CommandPlan {
        public static final String FUNCTION = "pg_export_snapshot";

        /** Whether a statement is that and no more. */
        static boolean matches(Statement statement) {
            return statement instanceof Select select
                    && select.items().size() == 1
                    && select.items().getFirst().expression() instanceof FunctionCall call
                    && call.name().name().equals(FUNCTION)
                    && (call.name().schema() == null || call.name().isSystem())
                    && call.arguments().isEmpty()
                    && select.equals(Select.of(select.items(), List.of(), null));
        }

        @Override
        public Explanation explanation() {
            return Explanation.of("Export Snapshot of All Shards");
        }
    }

    /** SHOW, PREPARE, EXECUTE, LISTEN, NOTIFY, DISCARD and the rest. */
    record SessionCommand(SessionStatement statement, String sql) implements CommandPlan {
        @Override
        public Explanation explanation() {
            return Explanation.of("Session Command").with("Command", statement.toSql());
        }
    }
}
