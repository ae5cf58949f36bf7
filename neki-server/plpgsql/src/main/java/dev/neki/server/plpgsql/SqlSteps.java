package dev.neki.server.plpgsql;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the steps that are one statement of SQL, and sets their targets, FOUND and ROW_COUNT. */
record SqlSteps(Activation run, Scope scope) {
    private static final String SINGLE_ROW_HINT = "Make sure the query returns a single row, or use LIMIT 1.";

    void run(Step.Run step) {
        switch (step.sql()) {
            case Embedded.Sql sql when sql.statement() instanceof Call || sql.statement() instanceof Do -> call(sql);
            case Embedded.Sql sql -> fixed(step, sql);
            case Embedded.Dynamic dynamic -> {
                Queries.Command command = new Queries(run, scope).command(dynamic);
                List<Value> parameters = command.values();
                RoutineHost.Result result =
                        new Queries(run, scope).run(command, step.into().isEmpty() ? 0 : 2);
                run.setRowCount(
                        result == null
                                ? 0
                                : count(command.statements().getLast().statement(), result));
                if (!step.into().isEmpty()) {
                    into(
                            step,
                            result,
                            step.strict(),
                            null,
                            () -> strictParameters(IntStream.range(0, parameters.size())
                                    .mapToObj(index -> describe("$" + (index + 1), parameters.get(index)))));
                }
            }
        }
    }

    void perform(Step.Perform step) {
        Embedded.Sql sql = step.query();
        String code = run.program().source().code();
        Queries.Origin origin = new Queries.Origin(
                sql,
                "SQL statement",
                () -> "SELECT"
                        + code.substring(
                                sql.position().offset() + "perform".length(),
                                sql.end().offset()),
                sql.position().offset() + 1);
        long count = new Queries(run, scope).run(origin, sql.statement(), 0).count();
        run.setRowCount(count);
        run.setFound(count > 0);
    }

    private void fixed(Step.Run step, Embedded.Sql sql) {
        Queries queries = new Queries(run, scope);
        Statement statement = sql.statement();
        boolean hasInto = !step.into().isEmpty();
        boolean atMostOne = step.strict() || statement instanceof Modification;
        int wanted = atMostOne || new ExtraChecks(run).countsRows() ? 2 : 1;
        RoutineHost.Result result =
                queries.run(queries.origin(sql), hasInto ? Queries.limited(statement, wanted) : statement, wanted);
        long count =
                hasInto && statement instanceof Query ? Math.min(wanted, result.count()) : count(statement, result);
        run.setRowCount(count);
        if (statement instanceof Query || statement instanceof Modification) {
            run.setFound(count > 0);
        }
        if (hasInto) {
            Supplier<Optional<String>> parameters = () -> strictParameters(variablesIn(statement));
            if (!atMostOne && result.rows().size() > 1) {
                new ExtraChecks(run).tooManyRows(tooManyRows(SINGLE_ROW_HINT, parameters));
            }
            into(step, result, atMostOne, SINGLE_ROW_HINT, parameters);
        } else if (result.columns() != null) {
            throw Errors.diagnostic(SqlState.SYNTAX_ERROR, "query has no destination for result data")
                    .withHint(
                            statement instanceof Query
                                    ? "If you want to discard the results of a SELECT, use PERFORM instead."
                                    : null)
                    .toException();
        }
    }

    /** Postgres takes no count from the tag of MOVE or of a prepared write. */
    private static long count(Statement statement, RoutineHost.Result result) {
        return result.columns() == null
                        && (statement instanceof CursorStatement || statement instanceof SessionStatement.Execute)
                ? 0
                : result.count();
    }

    private void into(
            Step.Run step,
            RoutineHost.@Nullable Result result,
            boolean atMostOne,
            @Nullable String hint,
            Supplier<Optional<String>> parameters) {
        if (result == null || result.columns() == null) {
            throw Errors.of(SqlState.SYNTAX_ERROR, "INTO used with a command that cannot return data");
        }
        if (result.rows().isEmpty() && step.strict()) {
            throw Errors.diagnostic("P0002", "query returned no rows")
                    .withDetail(parameters.get().orElse(null))
                    .toException();
        }
        if (result.rows().size() > 1 && atMostOne) {
            throw tooManyRows(hint, parameters).toException();
        }
        new Targets(run, scope)
                .assignResult(
                        step.into(),
                        result.columns(),
                        result.rows().isEmpty() ? null : result.rows().getFirst());
    }

    private static Diagnostic tooManyRows(@Nullable String hint, Supplier<Optional<String>> parameters) {
        return Errors.diagnostic("P0003", "query returned more than one row")
                .withDetail(parameters.get().orElse(null))
                .withHint(hint);
    }

    /** Returns the detail that {@code print_strict_params} adds to an error of INTO, if it is on. */
    private Optional<String> strictParameters(Stream<String> parameters) {
        return run.program()
                .directive("print_strict_params")
                .or(() -> run.host().sessionSetting("plpgsql.print_strict_params"))
                .filter(value -> List.of("on", "true", "yes", "1").contains(value.toLowerCase(Locale.ROOT)))
                .map(on -> parameters.collect(joining(", ")))
                .filter(list -> !list.isEmpty())
                .map(list -> "parameters: " + list);
    }

    /** Describes the variables that a statement uses, in the order of their declaration. */
    private Stream<String> variablesIn(Statement statement) {
        List<Variable> declared = scope.declared();
        return Trees.findAll(statement, Expression.class).stream()
                .flatMap(use -> Substitution.find(use, scope, run.catalog()).stream())
                .distinct()
                .sorted(Comparator.comparingInt(match -> declared.indexOf(match.variable())))
                .map(match -> describe(
                        match.fields().isEmpty()
                                ? match.variable().name()
                                : match.fields().getFirst(),
                        Substitution.valueOf(match, run.catalog())));
    }

    private static String describe(String name, Value value) {
        return name + " = "
                + (value.text() == null ? "NULL" : "'" + value.text().replace("'", "''") + "'");
    }

    /** The executor decides anew where the called code runs, so it may go to one shard whole. */
    private void call(Embedded.Sql sql) {
        Queries queries = new Queries(run, scope);
        Substitution.Bound bound = queries.bind(queries.origin(sql), sql.statement());
        List<Target> outputs =
                sql.statement() instanceof Call call ? outputs(call, queries.origin(sql), bound) : List.of();
        RoutineHost.Result result = run.transaction().inCall(() -> queries.run(queries.origin(sql), bound, 1));
        if (result.columns() != null) {
            List<Value.Field> values = Value.row(result.columns(), result.rows().getFirst(), run.host())
                    .fields(run.catalog());
            for (int index = 0; index < outputs.size(); index++) {
                new Targets(run, scope)
                        .assign(outputs.get(index), values.get(index).value());
            }
        }
    }

    /** Returns the variables that stand for a procedure's output parameters. */
    private List<Target> outputs(Call call, Queries.Origin origin, Substitution.Bound bound) {
        if (!new Queries(run, scope).returnsRows(origin, bound)) {
            return List.of();
        }
        Names names = run.host().names();
        ProcedureCall resolved = Planner.of(
                        names.schema().catalog(), names.schema().topology())
                .resolve(
                        (Call) bound.statement(),
                        PlanOptions.of(
                                names.searchPath(),
                                names.role(),
                                bound.bindings().types(),
                                true));
        Routine chosen = resolved.routine();
        run.location().running(null);
        List<Target> targets = new ArrayList<>();
        for (int place = 0; place < chosen.parameters().size(); place++) {
            PgFunction.Parameter parameter = chosen.parameters().get(place);
            if (!parameter.mode().isOutput()) {
                continue;
            }
            Expression argument = Arguments.given(call, resolved, place).orElse(Literal.NULL);
            Scope.Match match =
                    Substitution.find(argument, scope, run.catalog()).orElse(null);
            // An argument that needs a cast is an expression, and no longer a variable.
            if (match == null
                    || Substitution.valueOf(argument, scope, run.catalog())
                                    .orElseThrow()
                                    .type()
                                    .oid()
                            != chosen.parameterTypes().get(place)) {
                throw Errors.of(
                        SqlState.SYNTAX_ERROR,
                        "procedure parameter "
                                + (parameter.name().isEmpty() ? place + 1 : "\"" + parameter.name() + "\"")
                                + " is an output parameter but corresponding argument is not writable");
            }
            match.variable().requireAssignable();
            targets.add(new Target(
                    argument instanceof ColumnRef column ? column.names() : List.of(argument.toSql()),
                    List.of(),
                    Position.NONE));
        }
        return targets;
    }
}
