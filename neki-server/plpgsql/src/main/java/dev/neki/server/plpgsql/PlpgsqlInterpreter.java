package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.CharMatcher;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Source;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.Interpreter;
import dev.neki.server.engine.routine.RoutineCall;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs DO blocks, procedures and functions. */
public final class PlpgsqlInterpreter implements Interpreter {
    /** The code of the routines in the catalogs that are in use. */
    private final Cache<PgFunction, Program> programs =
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
    public List<List<@Nullable String>> call(RoutineCall call, RoutineHost host) {
        RoutineCall.Candidate chosen =
                Overloads.choose(call, host.context().bindings().types(), host);
        PgFunction routine = chosen.routine();
        requireCallable(chosen, host);
        Program program = programs.get(routine, absent -> new Program(routine.body(), true));
        host.dependOn(routine);
        List<Value> arguments = new Arguments(host).of(call, chosen);

        List<Value> values;
        if (routine.strict()
                && IntStream.range(0, arguments.size())
                        .anyMatch(index -> chosen.parameters().get(index).mode().isInput()
                                && arguments.get(index).isNull())) {
            values = routine.returnsSet() ? List.of() : List.of(Value.nullOf(SqlType.of(routine.result())));
        } else {
            Activation run = new Activation(host, program, routine);
            Supplier<List<Value>> body = () -> execute(run, parameters(chosen, arguments, run));
            values = host.asRoutine(
                    routine,
                    routine.volatility() == Volatility.VOLATILE ? body : () -> host.withStatementSnapshot(body));
        }
        boolean expands = call.form() != RoutineCall.Form.SELECT_LIST
                && SqlType.of(routine.result()).isRow(host.names().schema().catalog());
        int width =
                requireNonNullElse(host.context().frame().columns(), List.of()).size();
        return values.stream().map(value -> row(value.text(), expands, width)).toList();
    }

    private static List<@Nullable String> row(@Nullable String value, boolean expands, int width) {
        return value == null || !expands
                ? Collections.<@Nullable String>nCopies(width, value)
                : RowLiteral.parse(value).subList(0, width);
    }

    private static void requireCallable(RoutineCall.Candidate chosen, RoutineHost host) {
        PgFunction routine = chosen.routine();
        Names names = host.names();
        String kind = routine.kind() == PgFunction.Kind.PROCEDURE ? "procedure" : "function";
        if (!names.schema().catalog().mayExecute(names.role(), routine)) {
            throw Errors.of(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for " + kind + " " + routine.name());
        }
        Optional<String> obstacle = chosen.obstacle(names.schema().catalog());
        if (obstacle.isPresent()) {
            throw PostgresException.unsupported(
                    "the router cannot run " + routine.name() + ", which " + obstacle.get(),
                    "Send its statements to the router one by one.");
        }
    }

    private static Scope parameters(RoutineCall.Candidate chosen, List<Value> arguments, Activation run) {
        Scope scope = new Scope(null, chosen.routine().name());
        for (int index = 0; index < arguments.size(); index++) {
            PgFunction.Parameter parameter = chosen.parameters().get(index);
            String number = "$" + (index + 1);
            Variable variable = scope.declare(
                    new Variable(parameter.name().isEmpty() ? number : parameter.name(), SqlType.of(parameter.type())));
            variable.set(arguments.get(index));
            scope.alias(number, variable);
            if (parameter.mode().isOutput()) {
                run.results().addOutput(variable);
            }
        }
        return scope;
    }

    private static List<Value> execute(Activation run, Scope outermost) {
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
}
