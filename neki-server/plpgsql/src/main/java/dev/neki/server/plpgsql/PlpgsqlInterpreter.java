package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.CharMatcher;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Source;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.EventTriggerCall;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs DO blocks, procedures and functions. */
public final class PlpgsqlInterpreter implements Interpreter {
    /** The code of the routines in the catalogs that are in use. */
    private final Cache<PgFunction, Program> programs =
            Caffeine.newBuilder().weakKeys().build();

    private final Cache<PgFunction, SqlProgram> sqlPrograms =
            Caffeine.newBuilder().weakKeys().build();

    @Override
    public void run(Do block, RoutineHost host) {
        Program program;
        try {
            program = new Program(block.body(), host.context().shards().standardConformingStrings());
        } catch (SqlSyntaxException invalid) {
            // The position is one in the body, and not in the client's statement.
            throw Errors.describe(invalid).orElseThrow().withPosition(0).toException();
        }
        compile(program.source(), host);
        execute(new Activation(host, program, null), new Scope(null, "inline_code_block"));
    }

    /** Has Postgres check USAGE on the language, and all that it checks in the code before it runs any. */
    private static void compile(Source source, RoutineHost host) {
        Source.Span block = source.span(source.body());
        StringBuilder code = new StringBuilder(source.code().substring(0, block.end()));
        // DDL may hold a password, which the executor keeps from the shards' logs. The parser has checked its syntax.
        for (Embedded embedded : Trees.findAll(source.body(), Embedded.class)) {
            if (embedded instanceof Embedded.Dynamic dynamic) {
                blank(code, dynamic.command().position(), dynamic.command().end(), "0");
            } else if (embedded instanceof Embedded.Sql sql
                    && (sql.statement() instanceof DdlStatement || sql.statement() instanceof Do)) {
                blank(code, sql.position(), sql.end(), "NULL");
            }
        }
        host.compile(new Do(List.of(code.insert(block.start(), "BEGIN RETURN; ") + "; END"), List.of()).toSql());
    }

    /** Overwrites a part of the code, and keeps the offsets and the line numbers of the rest. */
    private static void blank(StringBuilder code, Position start, Position end, String filler) {
        int from = start.offset() + filler.length();
        String rest = code.substring(from, end.offset());
        code.replace(
                start.offset(), end.offset(), filler + CharMatcher.isNot('\n').replaceFrom(rest, ' '));
    }

    @Override
    public List<@Nullable String> call(Call call, ProcedureCall resolved, RoutineHost host) {
        Routine procedure = resolved.routine();
        host.names().requireExecute(procedure.function());
        host.dependOn(procedure.function());
        List<@Nullable String> values = run(procedure, new Arguments(host).of(call, resolved), host);
        if (procedure.function().outputs().isEmpty()) {
            return List.of();
        }
        String row = values.getFirst();
        if (row == null) {
            throw Errors.of("XX000", "procedure returned null record");
        }
        return RowLiteral.parse(row);
    }

    @Override
    public List<@Nullable String> call(Routine function, List<@Nullable String> arguments, RoutineHost host) {
        host.dependOn(function.function());
        return run(function, arguments, host);
    }

    @Override
    public @Nullable String fire(TriggerCall call, RoutineHost host) {
        PgFunction function =
                host.names().schema().catalog().function(call.trigger().function());
        Program program = programOf(function, host);
        Supplier<Optional<String>> body =
                () -> Optional.ofNullable(new TriggerFunction(call, host).run(function, program));
        return host.inTrigger(call, () -> asRoutine(function, body, host)).orElse(null);
    }

    @Override
    public void fire(EventTriggerCall call, RoutineHost host) {
        PgFunction function = call.function();
        Scope scope = new Scope(null, function.name());
        scope.declare(new Variable("tg_event", SqlType.TEXT)).set(Value.of(SqlType.TEXT, call.event()));
        scope.declare(new Variable("tg_tag", SqlType.TEXT)).set(Value.of(SqlType.TEXT, call.tag()));
        Routine routine = new Routine(function, List.of(), 0, SqlType.VOID.oid(), List.of());
        asRoutine(function, () -> execute(new Activation(host, programOf(function, host), routine), scope), host);
    }

    private static <T> T asRoutine(PgFunction function, Supplier<T> body, RoutineHost host) {
        return host.asRoutine(
                function, function.volatility() == Volatility.VOLATILE ? body : () -> host.withStatementSnapshot(body));
    }

    private List<@Nullable String> run(Routine routine, List<@Nullable String> arguments, RoutineHost host) {
        PgFunction function = routine.function();
        if (function.strict() && arguments.stream().anyMatch(Objects::isNull)) {
            return function.returnsSet() ? List.of() : Collections.<@Nullable String>singletonList(null);
        }
        Supplier<List<Value>> inputs = ObjectNames.carry(
                function,
                Parameters.inputs(routine, arguments, host.names().schema().catalog()),
                host);
        Supplier<Supplier<List<Value>>> body = () -> {
            host.holdValuesOf(routine.parameterTypes().stream().mapToInt(Integer::intValue));
            List<Value> results = function.language().equals("sql")
                    ? new SqlActivation(host, sqlPrograms.get(function, SqlProgram::new), routine).run(inputs.get())
                    : runPlpgsql(routine, inputs.get(), host);
            results.forEach(new Casts(host)::requireCurrent);
            return ObjectNames.carry(function, results, host);
        };
        List<Value> values = asRoutine(function, body, host).get();
        List<@Nullable String> texts = new ArrayList<>();
        values.forEach(value -> texts.add(function.config().isEmpty() ? value.text() : printed(value, routine, host)));
        CallStack.of(host).noteReturned(function, values);
        return texts;
    }

    private List<Value> runPlpgsql(Routine routine, List<Value> arguments, RoutineHost host) {
        PgFunction function = routine.function();
        Activation run = new Activation(host, programOf(function, host), routine);
        Parameters parameters = new Parameters(routine, arguments, run.catalog());
        parameters.outputs().forEach(run.results()::addOutput);
        return execute(run, parameters.inPlpgsql());
    }

    private Program programOf(PgFunction function, RoutineHost host) {
        return host.context().shards().standardConformingStrings()
                ? programs.get(function, absent -> new Program(function.body(), true))
                : new Program(function.body(), false);
    }

    static List<Value> execute(Activation run, Scope outermost) {
        outermost.declare(run.found());
        return run.stack().with(run, () -> {
            new Steps(run, outermost).run(run.program().source().body().block());
            run.location()
                    .during(
                            null,
                            run.results().hasReturnValue()
                                    ? "while casting return value to function's return type"
                                    : null);
            try {
                return run.results().finish(run.host());
            } catch (RuntimeException failure) {
                throw run.locate(failure);
            }
        });
    }

    /** Prints a result under the caller's settings, which may not be those of the routine's SET clauses. */
    private static @Nullable String printed(Value value, Routine routine, RoutineHost host) {
        if (!host.outputHasChanged() || !value.isOpaque()) {
            return new Casts(host).print(value);
        }
        List<SqlType> types =
                Results.fieldTypes(routine, host.names().schema().catalog()).orElseThrow(Value::opaqueRecord);
        List<@Nullable String> texts = new ArrayList<>();
        for (String field : RowLiteral.parse(requireNonNull(value.text()))) {
            texts.add(new Casts(host).print(Value.of(types.get(texts.size()), field)));
        }
        return RowLiteral.print(texts);
    }
}
