package dev.neki.planner.schema;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Reads the text of an EXECUTE for {@link CodeReader}. */
record ComputedSql(ScriptSession session) {
    /** Text that is known only in outline is let through if that shows it to be no DDL, as in {@code 'GRANT ALL TO ' || role}. */
    List<Statement> statements(Value command) {
        if (command instanceof Value.Text(String sql)) {
            return parse(sql);
        }
        // The unknown parts may be names or numbers.
        if (command instanceof Value.Unknown unknown
                && (isHarmless(unknown.outline())
                        || isHarmless(unknown.outline().replace("unknown", "1")))) {
            return List.of();
        }
        throw session.cannotFollow("uses EXECUTE with a text that the schema does not decide");
    }

    private static List<Statement> parse(String sql) {
        try {
            return Parser.parse(sql);
        } catch (SqlSyntaxException invalid) {
            throw new BindException(invalid.sqlState(), invalid.getMessage());
        }
    }

    private boolean isHarmless(String outline) {
        try {
            return Parser.parse(outline).stream().noneMatch(session::mayDefine);
        } catch (SqlSyntaxException invalid) {
            return false;
        }
    }
}
