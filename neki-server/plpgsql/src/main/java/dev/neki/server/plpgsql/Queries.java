package dev.neki.server.plpgsql;

import dev.neki.parser.SourceStatement;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.plancache.StatementText;
import dev.neki.server.engine.routine.Commands;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the SQL of a body through the executor, and makes its errors point into the code.
 *
 * @param forLoop whether a query is left open, for a loop to read the rest of its rows
 */
record Queries(Activation run, Scope scope, boolean forLoop) {
    /** What Postgres fetches for a loop at first, and then each time. */
    private static final int FIRST_BATCH = 10;

    private static final int LATER_BATCH = 50;

    Queries(Activation run, Scope scope) {
        this(run, scope, false);
    }

    static final long ALL_ROWS = Long.MAX_VALUE;

    /**
     * How a statement stands in the code.
     *
     * @param kind the words before its text in an error's context, or null if it gets no line there
     * @param start the offset of its text in the code
     */
    record Origin(Node node, @Nullable String kind, Supplier<String> text, int start) {}

    /** Returns the origin of a statement that the code spells out. */
    Origin origin(Embedded.Sql sql) {
        return new Origin(
                sql,
                "SQL statement",
                () -> run.program().source().text(sql),
                sql.position().offset());
    }

    /** Returns a statement with parameters in place of its variables. */
    Substitution.Bound bind(Origin origin, Statement statement) {
        announce(origin);
        try {
            Supplier<String> onConflict = () -> run.program()
                    .directive("variable_conflict")
                    .or(() -> Optional.ofNullable(run.host().setting("plpgsql.variable_conflict")))
                    .orElse("error");
            return new NameResolution(
                            run.host(),
                            scope,
                            run.program().conflicts(),
                            run.program().substitutions(),
                            onConflict)
                    .bind(origin.node(), statement);
        } catch (PostgresException failure) {
            throw pointing(failure, origin, failure.diagnostic().position() - 1);
        }
    }

    /** Runs a statement that the code spells out. */
    RoutineHost.Result run(Origin origin, Statement statement, long rowsToKeep) {
        return run(origin, bind(origin, statement), rowsToKeep);
    }

    RoutineHost.Result run(Origin origin, Substitution.Bound bound, long rowsToKeep) {
        Statement statement = bound.statement();
        run.location().running(null);
        Program.requireRunnable(statement, "PL/pgSQL");
        if (statement instanceof TransactionStatement) {
            throw Errors.of(SqlState.FEATURE_NOT_SUPPORTED, "unsupported transaction command in PL/pgSQL");
        }
        return quoting(origin, statement, () -> execute(statement, bound.sql().get(), bound.bindings(), rowsToKeep));
    }

    /** Has Postgres analyze a statement, and tells whether it returns rows. */
    boolean returnsRows(Origin origin, Substitution.Bound bound) {
        Statement statement = bound.statement();
        return quoting(
                origin,
                statement,
                () -> run.host()
                                .describe(
                                        statement,
                                        statement.toSql(),
                                        bound.bindings().types())
                        != null);
    }

    private <T> T quoting(Origin origin, Statement statement, Supplier<T> work) {
        announce(origin);
        try {
            return work.get();
        } catch (PostgresException failure) {
            int position = failure.diagnostic().position();
            throw position == 0
                    ? failure
                    : pointing(
                            failure,
                            origin,
                            NameResolution.nodesAt(statement, position).stream()
                                    .mapToInt(node -> node.position().offset())
                                    .findFirst()
                                    .orElse(-1));
        }
    }

    /** Runs EXECUTE, and returns the result of the last statement in its string, or null if there is none. */
    RoutineHost.@Nullable Result run(Command command, long rowsToKeep) {
        RoutineHost.Result last = null;
        for (SourceStatement each : command.statements()) {
            last = run(command, each, rowsToKeep);
        }
        return last;
    }

    /** The string of an EXECUTE, and the values of its USING. */
    record Command(String text, List<SourceStatement> statements, List<Value> values) {
        /** Returns one of its statements with the values. An anonymous record is written out, since no parameter can carry it. */
        Substitution.Bound bind(Statement statement, Catalog catalog) {
            if (values.stream().noneMatch(value -> value.type().isAnonymousRecord())) {
                return new Substitution.Bound(
                        statement,
                        new Bindings(values.stream().map(Value::parameter).toList(), List.of()));
            }
            Scope numbered = new Scope(null, null);
            for (int index = 0; index < values.size(); index++) {
                Value value = values.get(index);
                numbered.declare(new Variable("$" + (index + 1), value.type())).set(value);
            }
            return Substitution.takesVariables(statement)
                    ? Substitution.apply(statement, numbered, catalog, Set.of())
                    : new Substitution.Bound(statement, Bindings.NONE);
        }

        /** Returns the statement of a command whose rows are wanted. */
        SourceStatement only() {
            if (statements.size() != 1) {
                throw Errors.of(
                        "42P11",
                        statements.isEmpty()
                                ? "cannot open empty query as cursor"
                                : "cannot open multi-query plan as cursor");
            }
            return statements.getFirst();
        }
    }

    Command command(Embedded.Dynamic dynamic) {
        Expressions expressions = new Expressions(run, scope);
        String text = expressions.text(dynamic.command());
        if (text == null) {
            throw Errors.of("22004", "query string argument of EXECUTE is null");
        }
        List<Value> parameters =
                dynamic.parameters().stream().map(expressions::evaluate).toList();
        try {
            return new Command(
                    text,
                    StatementText.split(text, run.host().context().shards().standardConformingStrings()),
                    parameters);
        } catch (SqlSyntaxException invalid) {
            throw inText(Errors.describe(invalid).orElseThrow(), text, invalid.position());
        }
    }

    RoutineHost.Result run(Command command, SourceStatement source, long rowsToKeep) {
        Statement statement = source.statement();
        Program.requireRunnable(statement, "PL/pgSQL");
        if (statement instanceof TransactionStatement) {
            throw Errors.of(SqlState.FEATURE_NOT_SUPPORTED, "EXECUTE of transaction commands is not implemented");
        }
        if (makesTable(statement)) {
            throw Errors.diagnostic(SqlState.FEATURE_NOT_SUPPORTED, "EXECUTE of SELECT ... INTO is not implemented")
                    .withHint("You might want to use EXECUTE ... INTO or EXECUTE CREATE TABLE ... AS instead.")
                    .toException();
        }
        run.location().running(() -> "SQL statement \"" + command.text() + "\"");
        try {
            Substitution.Bound bound = command.bind(statement, run.catalog());
            String sql = bound.statement().equals(statement)
                    ? source.text()
                    : bound.statement().toSql();
            return execute(bound.statement(), sql, bound.bindings(), rowsToKeep);
        } catch (PostgresException failure) {
            int position = failure.diagnostic().position();
            throw position == 0
                    ? failure
                    : inText(
                            failure.diagnostic(),
                            command.text(),
                            command.text().codePointCount(0, source.start()) + position);
        }
    }

    /** Returns the rows for a loop or for RETURN QUERY, and leaves the statement in the context for the check of their types. */
    Rows rows(Embedded.Rows source) {
        Statement statement;
        RoutineHost.Result result;
        Supplier<String> text;
        switch (source) {
            case Embedded.Sql sql -> {
                statement = sql.statement();
                text = origin(sql).text();
                result = makesTable(statement) ? null : run(origin(sql), statement, ALL_ROWS);
            }
            case Embedded.Dynamic dynamic -> {
                Command command = command(dynamic);
                statement = command.only().statement();
                text = command::text;
                result = makesTable(statement) ? null : run(command, command.only(), ALL_ROWS);
            }
        }
        if (result == null || result.columns() == null) {
            if (forLoop) {
                throw noCursorFor(statement);
            }
            run.location().running(() -> "SQL statement \"" + text.get() + "\"");
            throw Errors.of(
                    SqlState.SYNTAX_ERROR,
                    (result == null ? "SELECT INTO" : Commands.nameOf(statement)) + " query does not return tuples");
        }
        run.location().running(() -> "SQL statement \"" + text.get() + "\"");
        return new Rows(
                result.columns(),
                result.rows(),
                statement instanceof Query,
                result.more(),
                batch(statement, LATER_BATCH));
    }

    /** A loop reads far ahead, unless that would show: if the query locks rows, or calls a volatile function. */
    private int batch(Statement query, int asPostgres) {
        boolean shows = !Trees.findAll(query, Locking.class).isEmpty()
                || Trees.findAll(query, FunctionCall.class).stream()
                        .flatMap(call -> run.catalog().functions(call.name().name()).stream())
                        .anyMatch(function -> function.volatility() == Volatility.VOLATILE);
        return !shows ? Integer.MAX_VALUE : run.transaction().mayEnd() ? 1 : asPostgres;
    }

    /** A statement's rows: the first ones, and the rest if there may be more, to be fetched so many at a time. */
    record Rows(
            List<ColumnDescription> columns,
            List<List<@Nullable String>> texts,
            boolean ofQuery,
            RoutineHost.@Nullable MoreRows more,
            int batch) {}

    /** Lets a query stop after so many rows, as Postgres does for INTO. It then neither locks nor computes any more. */
    static Statement limited(Statement statement, int rows) {
        return statement instanceof Query query
                        && query.clauses().limit() == null
                        && (!Trees.findAll(query, FromItem.class).isEmpty() || !(query instanceof Select))
                ? query.withClauses(query.clauses().withLimit(Literal.of(rows)))
                : statement;
    }

    private RoutineHost.Result execute(Statement statement, String sql, Bindings bindings, long rowsToKeep) {
        requireAllowed(statement, run.routine());
        RoutineHost.Result result = forLoop
                        && statement instanceof Query query
                        && Trees.findAll(query, Modification.class).isEmpty()
                ? run.host().open(query, sql, bindings, batch(query, FIRST_BATCH))
                : run.host().execute(statement, sql, bindings, rowsToKeep);
        run.location().running(null);
        return result;
    }

    /** Throws if the statement writes or locks, and the routine is not volatile. */
    static void requireAllowed(Statement statement, @Nullable PgFunction routine) {
        if (routine == null || routine.volatility() == Volatility.VOLATILE) {
            return;
        }
        Statement inner = statement instanceof CursorStatement.Declare declare ? declare.query() : statement;
        if (!(inner instanceof CursorStatement)) {
            Commands.requireRead(inner);
        }
    }

    private static boolean makesTable(Statement statement) {
        return statement instanceof Select select && select.into() != null;
    }

    static PostgresException noCursorFor(Statement statement) {
        return Errors.of("42P11", "cannot open " + Commands.nameOf(statement) + " query as cursor");
    }

    void announce(Origin origin) {
        run.location()
                .running(
                        origin.kind() == null
                                ? null
                                : () -> origin.kind() + " \"" + origin.text().get() + "\"");
    }

    private PostgresException pointing(PostgresException failure, Origin origin, int offset) {
        if (failure.diagnostic().position() == 0) {
            return failure;
        }
        String text = origin.text().get();
        int inText = offset - origin.start();
        return inText(
                failure.diagnostic(),
                text,
                inText < 0 || inText > text.length() ? 1 : text.codePointCount(0, inText) + 1);
    }

    /** An error with a position quotes its statement in a field of its own, and not in its context. */
    private PostgresException inText(Diagnostic error, String text, int position) {
        run.location().running(null);
        return error.withPosition(0)
                .with(Diagnostic.Field.INTERNAL_QUERY, text)
                .with(Diagnostic.Field.INTERNAL_POSITION, Integer.toString(position))
                .toException();
    }
}
