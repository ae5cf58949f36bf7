package dev.neki.server.engine.plan;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Case;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.parser.ast.Trees;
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

    /** A select list that calls {@code pg_export_snapshot()}. Each call exports a snapshot of all shards. */
    record ExportSnapshot(Query query) implements CommandPlan {
        public static final String FUNCTION = "pg_export_snapshot";

        /**
         * Whether a statement is a select list that makes each such call once, so that the calls can be made ahead of
         * it. A subquery or a CASE may skip a call, and another function may return a set, which repeats it.
         */
        static boolean matches(Statement statement) {
            if (!(statement instanceof Select select) || !select.equals(Select.of(select.items(), List.of(), null))) {
                return false;
            }
            List<FunctionCall> calls = Trees.findAll(select, FunctionCall.class);
            return !calls.isEmpty()
                    && calls.stream().allMatch(ExportSnapshot::isExport)
                    && select.items().stream()
                            .map(SelectItem::expression)
                            .allMatch(item -> Trees.findAll(item, Query.class).isEmpty()
                                    && Trees.findAll(item, Case.class).isEmpty());
        }

        private static boolean isExport(FunctionCall call) {
            return call.name().name().equals(FUNCTION)
                    && (call.name().schema() == null || call.name().isSystem())
                    && call.arguments().isEmpty();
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
