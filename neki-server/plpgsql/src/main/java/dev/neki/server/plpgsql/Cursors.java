package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.CursorCall;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Runs OPEN, FETCH, MOVE and CLOSE. The cursors are the session's own, so the client can fetch from them too. */
record Cursors(Activation run, Scope scope) {
    /** Returns the cursor that WHERE CURRENT OF means, given the variable of that name if there is one. */
    static String nameOf(Optional<Scope.Match> match, String written) {
        return match.map(Scope.Match::variable)
                .filter(variable -> variable.type().oid() == SqlType.REFCURSOR.oid())
                .map(Cursors::nameIn)
                .orElse(written);
    }

    void open(Step.OpenFor step) {
        Queries queries = new Queries(run, scope);
        switch (step.rows()) {
            case Embedded.Sql sql ->
                declare(
                        variable(step.cursor()),
                        step.scroll(),
                        queries.origin(sql),
                        queries.bind(queries.origin(sql), sql.statement()));
            case Embedded.Dynamic dynamic -> {
                Queries.Command command = queries.command(dynamic);
                declare(
                        variable(step.cursor()),
                        step.scroll(),
                        new Queries.Origin(dynamic, "SQL statement", command::text, 0),
                        command.bind(command.only().statement(), run.catalog()));
            }
        }
    }

    /** Opens a cursor that was declared with its query, and returns its name. */
    String open(CursorCall call) {
        Variable variable = variable(call.cursor());
        Variable.BoundCursor bound = variable.cursor();
        if (bound == null
                || bound.declaration().parameters().size() != call.arguments().size()) {
            throw Errors.of(SqlState.SYNTAX_ERROR, "the arguments do not fit cursor \"" + variable.name() + "\"");
        }
        Declaration.Cursor declared = bound.declaration();
        Scope inner = bound.scope().inner(declared.name());
        for (int index = 0; index < call.arguments().size(); index++) {
            Declaration.Variable parameter = declared.parameters().get(index);
            CursorCall.Argument argument = call.arguments().stream()
                    .filter(each -> parameter.name().equals(each.name()))
                    .findFirst()
                    .orElse(call.arguments().get(index));
            SqlType type = new Declarations(run, inner).type(parameter);
            inner.declare(new Variable(parameter.name(), type))
                    .set(new Expressions(run, scope).evaluate(argument.value(), type));
            // Postgres computes the arguments by a SELECT INTO.
            run.setRowCount(1);
        }
        if (!call.arguments().isEmpty()) {
            run.setFound(true);
        }
        Queries queries = new Queries(run, inner);
        Queries.Origin origin = queries.origin(declared.query());
        return declare(
                variable,
                declared.scroll(),
                origin,
                queries.bind(origin, declared.query().statement()));
    }

    private String declare(
            Variable variable, Declaration.@Nullable Scroll scroll, Queries.Origin origin, Substitution.Bound bound) {
        Queries queries = new Queries(run, scope);
        Statement statement = bound.statement();
        boolean isRead = statement instanceof Query
                && Trees.findAll(statement, Modification.class).isEmpty();
        if (!isRead && !queries.returnsRows(origin, bound)) {
            run.location().running(null);
            throw Queries.noCursorFor(statement);
        }
        if (variable.value().isNull()) {
            variable.requireAssignable();
        }
        String name = Objects.requireNonNullElseGet(variable.value().text(), run.stack()::newCursorName);
        List<CursorStatement.Declare.Trait> traits =
                scroll == null ? List.of() : List.of(CursorStatement.Declare.Trait.valueOf(scroll.name()));
        try {
            if (isRead) {
                Statement declare = new CursorStatement.Declare(name, traits, false, (Query) statement);
                queries.run(origin, new Substitution.Bound(declare, bound.bindings()), 0);
            } else {
                run.location().running(null);
                Queries.requireAllowed(statement, run.routine());
                run.host().declareCursor(name, scroll == Declaration.Scroll.SCROLL, statement, bound.bindings());
            }
        } catch (PostgresException failure) {
            if (!failure.sqlState().equals(SqlState.DUPLICATE_CURSOR)) {
                throw failure;
            }
            run.location().running(null);
            throw Errors.of(SqlState.DUPLICATE_CURSOR, "cursor \"" + name + "\" already in use");
        }
        variable.set(Value.of(SqlType.REFCURSOR, name));
        return name;
    }

    void fetch(Step.Fetch step) {
        String name = nameIn(variable(step.cursor()));
        long given = step.count() == null
                ? 1
                : new Expressions(run, scope).integer(step.count(), "relative or absolute cursor position is null");
        CursorStatement.Fetch.Direction direction = switch (step.direction()) {
            case NEXT, FORWARD, FORWARD_ALL -> CursorStatement.Fetch.Direction.FORWARD;
            case PRIOR, BACKWARD, BACKWARD_ALL -> CursorStatement.Fetch.Direction.BACKWARD;
            case FIRST, LAST, ABSOLUTE -> CursorStatement.Fetch.Direction.ABSOLUTE;
            case RELATIVE -> CursorStatement.Fetch.Direction.RELATIVE;
        };
        long count = switch (step.direction()) {
            case LAST -> -1;
            case FORWARD_ALL, BACKWARD_ALL -> CursorStatement.Fetch.ALL;
            default -> given;
        };
        RoutineHost.Result result =
                execute(new CursorStatement.Fetch(step.into().isEmpty(), direction, count, name));
        if (!step.into().isEmpty()) {
            new Targets(run, scope)
                    .assignResult(
                            step.into(),
                            requireNonNull(result.columns()),
                            result.rows().isEmpty() ? null : result.rows().getFirst());
        }
        run.setRowCount(result.count());
        run.setFound(result.count() > 0);
    }

    RoutineHost.Result fetch(String name, long count) {
        return execute(new CursorStatement.Fetch(false, CursorStatement.Fetch.Direction.FORWARD, count, name));
    }

    void close(List<String> variable) {
        close(nameIn(variable(variable)));
    }

    void close(String name) {
        execute(new CursorStatement.Close(name));
    }

    private RoutineHost.Result execute(Statement statement) {
        return run.host().execute(statement, statement.toSql(), Bindings.NONE, Queries.ALL_ROWS);
    }

    private Variable variable(List<String> name) {
        return scope.require(name, run.catalog()).variable();
    }

    private static String nameIn(Variable variable) {
        String name = variable.value().text();
        if (name == null) {
            throw Errors.of("22004", "cursor variable \"" + variable.name() + "\" is null");
        }
        return name;
    }
}
