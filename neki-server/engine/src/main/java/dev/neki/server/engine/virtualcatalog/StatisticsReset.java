package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.List;

/** Has every shard reset the counters that the router adds up. */
final class StatisticsReset {
    static final String OF_TABLES = "pg_stat_reset";
    static final String OF_STATEMENTS = "pg_stat_statements_reset";

    private StatisticsReset() {}

    /** Throws unless the statement is nothing but this call. Arguments are OIDs, which differ among the shards. */
    static void requireAlone(FunctionCall call, Statement statement) {
        List<Statement> alone = List.of(
                Select.of(List.of(new SelectItem(call, null)), List.of(), null),
                Parser.parse("SELECT * FROM " + call.toSql()).getFirst());
        if (!call.arguments().isEmpty() || !alone.contains(statement)) {
            throw PostgresException.unsupported(
                    call.name().name() + " resets several shards only as a statement of its own, without arguments",
                    "Call it so, or on each shard after SET __neki.shard.");
        }
    }

    /** Runs a statement that has passed {@link #requireAlone} on every shard. */
    static void run(Statement statement, ExecutionContext context) {
        FunctionCall call = Trees.findAll(statement, FunctionCall.class).getFirst();
        ShardRows.ask(context, "SELECT " + call.toSql(), Bindings.NONE);
    }
}
