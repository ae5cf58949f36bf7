package dev.neki.planner.schema;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.planner.plan.BindException;

/**
 * Follows the DDL that a DO block always runs, also where an EXCEPTION clause makes it idempotent. DDL that is conditional,
 * repeated or computed depends on data, and is refused.
 */
final class DoBlockReader {
    private final StatementReader reader;
    private int applied;
    private boolean mayHaveLeft;

    DoBlockReader(StatementReader reader) {
        this.reader = reader;
    }

    void run(Do block) {
        if (!block.language().equals("plpgsql")) {
            throw refusal("is in " + block.language());
        }
        try {
            run(Plpgsql.parse(block.body()).block());
        } catch (SqlSyntaxException invalid) {
            throw new BindException(invalid.sqlState(), invalid.getMessage());
        }
    }

    private void run(Step step) {
        if (step instanceof Step.Block block) {
            run(block);
        } else if (step instanceof Step.Run(Embedded.Sql sql, boolean strict, var into) && !mayHaveLeft) {
            reader.apply(sql.statement());
            applied += StatementReader.matters(sql.statement()) ? 1 : 0;
        } else {
            requireNoDdl(step);
            mayHaveLeft |= !Trees.findAll(step, Step.Return.class).isEmpty();
        }
    }

    private void run(Step.Block block) {
        block.handlers().forEach(DoBlockReader::requireNoDdl);
        int before = applied;
        try {
            block.steps().forEach(this::run);
        } catch (BindException error) {
            // Postgres would also undo what the block has done so far.
            if (block.handlers().isEmpty()
                    || applied > before
                    || error.sqlState().equals(BindException.NOT_SUPPORTED)) {
                throw error;
            }
        }
    }

    private static void requireNoDdl(Node code) {
        if (!Trees.findAll(code, Embedded.Dynamic.class).isEmpty()) {
            throw refusal("uses EXECUTE");
        }
        if (Trees.findAll(code, Statement.class).stream().anyMatch(StatementReader::matters)) {
            throw refusal("runs DDL under a condition");
        }
    }

    private static BindException refusal(String reason) {
        return BindException.refusal(
                "cannot tell what a DO block that " + reason + " does to the schema",
                "Run the script on Postgres, and read a dump of that database or connect to it.");
    }
}
