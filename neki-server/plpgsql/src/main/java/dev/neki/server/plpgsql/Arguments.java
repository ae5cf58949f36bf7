package dev.neki.server.plpgsql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.pgwire.Text;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Computes the arguments of a CALL, with the client's parameters and the procedure's defaults. */
record Arguments(RoutineHost host) {
    /** Returns a value for each of the procedure's inputs. */
    List<@Nullable String> of(Call call, ProcedureCall resolved) {
        List<Expression> inputs = new ArrayList<>();
        List<SqlType> types = new ArrayList<>();
        List<PgFunction.Parameter> parameters = resolved.routine().parameters();
        for (int place = 0; place < parameters.size(); place++) {
            if (parameters.get(place).mode().isInput()) {
                types.add(SqlType.of(resolved.routine().parameterTypes().get(place)));
                inputs.add(argument(call, resolved, place));
            }
        }
        return withoutShard(inputs, types).orElseGet(() -> onShard(inputs, types));
    }

    /** Returns the argument that a CALL gives a parameter, if it gives it one. */
    static Optional<Expression> given(Call call, ProcedureCall resolved, int place) {
        return Optional.of(resolved.parameterOfArgument().indexOf(place))
                .filter(index -> index >= 0)
                .map(call.procedure().arguments()::get)
                .map(argument -> argument instanceof NamedArgument named ? named.value() : argument);
    }

    private static Expression argument(Call call, ProcedureCall resolved, int place) {
        List<PgFunction.Parameter> parameters = resolved.routine().parameters();
        List<Expression> arguments = call.procedure().arguments();
        if (resolved.spreads() && place == parameters.size() - 1) {
            return new ArrayConstructor(arguments.subList(place, arguments.size()), Position.NONE);
        }
        return given(call, resolved, place).orElseGet(() -> {
            List<Node> defaults = Parser.parseExpression(
                            "ROW(" + resolved.routine().function().defaultsSql() + ")")
                    .children();
            return (Expression) defaults.get(defaults.size() - parameters.size() + place);
        });
    }

    /** Takes constants and parameters of the types that the router reads itself, and operators over those. */
    private Optional<List<@Nullable String>> withoutShard(List<Expression> inputs, List<SqlType> types) {
        Casts casts = new Casts(host);
        Scope scope = new Scope(null, null);
        List<Bindings.Parameter> given = host.context().bindings().parameters();
        for (int index = 0; index < given.size(); index++) {
            Bindings.Parameter parameter = given.get(index);
            if (parameter.format() == Format.TEXT && Casts.PLAIN.contains(parameter.type())) {
                byte[] text = parameter.value();
                SqlType type = SqlType.of(parameter.type());
                scope.declare(new Variable("$" + (index + 1), type))
                        .set(
                                text == null
                                        ? Value.nullOf(type)
                                        : casts.read(Text.decode(text, 0, text.length, UTF_8), type.oid()));
            }
        }
        SimpleExpressions simple = new SimpleExpressions();
        List<Value> values = inputs.stream()
                .flatMap(input ->
                        Substitution.valueOf(input, scope, catalog())
                                .or(() -> simple.evaluate(input, scope, host))
                                .stream())
                .toList();
        if (values.size() < inputs.size() || !types.stream().map(SqlType::oid).allMatch(Casts.PLAIN::contains)) {
            return Optional.empty();
        }
        List<@Nullable String> texts = new ArrayList<>();
        values.forEach(
                value -> texts.add(casts.to(types.get(texts.size()), value).text()));
        return Optional.of(texts);
    }

    /** One query computes them all, since they share a snapshot. */
    private List<@Nullable String> onShard(List<Expression> inputs, List<SqlType> types) {
        List<SelectItem> items = IntStream.range(0, inputs.size())
                .mapToObj(index -> new SelectItem(
                        new Cast(
                                inputs.get(index),
                                Names.typeName(catalog().type(types.get(index).oid()))),
                        null))
                .toList();
        Select select = Select.of(items, List.of(), null);
        return host.execute(select, select.toSql(), host.context().bindings().withResultFormats(List.of()), 1)
                .rows()
                .getFirst();
    }

    private Catalog catalog() {
        return host.names().schema().catalog();
    }
}
