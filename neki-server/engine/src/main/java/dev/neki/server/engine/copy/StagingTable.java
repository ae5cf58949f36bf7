package dev.neki.server.engine.copy;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A temporary table that holds the rows of one COPY. Through it the authoritative shard reads or writes the data, with all
 * that Postgres can do and the router cannot: files, programs, any encoding and any option.
 */
record StagingTable(ExecutionContext context, QualifiedName name) {
    private static final String PREFIX = "neki_copy_";

    private static final String CIRCUMSTANCES = """
            SELECT pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMPORARY'),
                EXISTS (SELECT FROM pg_catalog.pg_event_trigger WHERE evtenabled OPERATOR(pg_catalog.<>) 'D'
                    AND evtevent OPERATOR(pg_catalog.<>) 'login')""";

    /** Makes a table with these column definitions, runs the work, and drops the table. */
    static <T> T with(ExecutionContext context, List<String> columns, Function<StagingTable, T> work) {
        requirePossible(context);
        // A trigger of one COPY may run another.
        StagingTable table = new StagingTable(
                context,
                QualifiedName.of(PgSchema.TEMPORARY, PREFIX + context.frame().depth()));
        table.execute("CREATE TEMPORARY TABLE " + table.name.toSql() + " (" + String.join(", ", columns) + ")");
        T result = work.apply(table);
        table.execute("DROP TABLE " + table.name.toSql());
        return result;
    }

    static boolean isOne(Relation table) {
        return table.isTemporary() && table.name().startsWith(PREFIX);
    }

    static PostgresException cannotStage(String cause) {
        return PostgresException.unsupported(
                "this COPY has to pass its rows through a temporary table, and " + cause,
                "Use STDIN or STDOUT, as psql's \\copy does, with UTF8 and without WHERE, DEFAULT, FREEZE or ON_ERROR.");
    }

    static boolean isReadOnly(ExecutionContext context) {
        return ReportSettings.ask(context, "SELECT pg_catalog.current_setting('transaction_read_only')")
                .value()
                .equals("on");
    }

    private static void requirePossible(ExecutionContext context) {
        List<@Nullable String> row =
                ReportSettings.ask(context, CIRCUMSTANCES).text().getFirst();
        if ("f".equals(row.get(0))) {
            throw StagingTable.cannotStage("the role may not create one");
        }
        if (isReadOnly(context)) {
            throw StagingTable.cannotStage("the transaction is read-only");
        }
        if ("t".equals(row.get(1))) {
            throw StagingTable.cannotStage("that would fire an event trigger");
        }
    }

    /** Runs one step of the COPY, and returns its command tag. */
    String execute(Statement step) {
        return context.execute(step, Bindings.NONE, context.frame().part()).complete();
    }

    String execute(String sql) {
        return execute(Parser.parse(sql).getFirst());
    }

    /** Returns an error that names the client's table wherever it has named this one. */
    PostgresException asErrorOf(Relation table, PostgresException failure) {
        Diagnostic error = failure.diagnostic();
        String where = error.field(Diagnostic.Field.WHERE);
        return error.withPosition(0)
                .withMessage(error.message().replace(name.name(), table.name()))
                .with(Diagnostic.Field.WHERE, where == null ? null : where.replace(name.name(), table.name()))
                .toException();
    }
}
