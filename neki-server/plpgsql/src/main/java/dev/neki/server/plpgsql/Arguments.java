package dev.neki.server.plpgsql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Collate;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.RowConstructor;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.Text;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineCall;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Computes the arguments of a call, with the client's parameters and the routine's defaults. */
final class Arguments {
    private final RoutineHost host;
    private final Casts casts;
    private final Scope parameters = new Scope(null, null);

    Arguments(RoutineHost host) {
        this.host = host;
        this.casts = new Casts(host);
        List<Bindings.Parameter> given = host.context().bindings().parameters();
        List<Value> values = read(given);
        for (int index = 0; index < given.size(); index++) {
            Value value = values.get(index);
            parameters.declare(new Variable("$" + (index + 1), value.type())).set(value);
        }
    }

    /** Returns a value for each of the routine's parameters, which is NULL for one that is only an output. */
    List<Value> of(RoutineCall call, RoutineCall.Candidate chosen) {
        List<PgFunction.Parameter> declared = chosen.parameters();
        List<Expression> arguments = call.call().arguments();
        requireOneSnapshot(arguments);
        List<Value> values = new ArrayList<>();
        for (int place = 0; place < declared.size(); place++) {
            PgFunction.Parameter parameter = declared.get(place);
            SqlType type = SqlType.of(parameter.type());
            int index = chosen.places().indexOf(place);
            if (!parameter.mode().isInput()) {
                values.add(Value.nullOf(type));
            } else if (index < 0) {
                values.add(evaluate(defaultOf(chosen, place), type));
            } else if (chosen.spread() && parameter.mode() == PgFunction.Mode.VARIADIC) {
                values.add(array(arguments.subList(index, arguments.size()), type));
            } else {
                values.add(evaluate(Overloads.unnamed(arguments.get(index)), type));
            }
        }
        return values;
    }

    /** Each argument is computed by a query of its own, where Postgres gives them all one snapshot. */
    private void requireOneSnapshot(List<Expression> arguments) {
        List<Expression> computed = arguments.stream()
                .filter(each -> !(each instanceof Literal || each instanceof Parameter))
                .toList();
        if (computed.size() < 2 || host.context().shards().hasTransactionSnapshot()) {
            return;
        }
        Footprints footprints = host.names().footprints();
        if (computed.stream()
                        .filter(each -> !footprints.ofSyntax(each).reads().isEmpty())
                        .count()
                > 1) {
            throw PostgresException.unsupported(
                    "a routine that the router runs cannot have several arguments that read tables, under READ COMMITTED",
                    "Read the values with one query first, or use REPEATABLE READ.");
        }
    }

    private static Expression defaultOf(RoutineCall.Candidate chosen, int place) {
        List<SelectItem> defaults = ((Select)
                        Parser.parse("SELECT " + chosen.routine().defaultsSql()).getFirst())
                .items();
        long fromEnd = chosen.parameters().stream()
                .skip(place)
                .filter(each -> each.mode().isInput())
                .count();
        return defaults.get(defaults.size() - (int) fromEnd).expression();
    }

    private Value array(List<Expression> elements, SqlType type) {
        PgType element = catalog().type(catalog().type(type.oid()).element());
        List<@Nullable String> texts = new ArrayList<>();
        elements.forEach(
                each -> texts.add(evaluate(each, SqlType.of(element.oid())).text()));
        return Value.of(
                type,
                new ArrayLiteral(List.of(new ArrayLiteral.Bounds(1, texts.size())), texts, element.delimiter())
                        .print());
    }

    private Value evaluate(Expression argument, SqlType type) {
        if (!Trees.findAll(argument, Collate.class).isEmpty()) {
            throw notOneValue();
        }
        Catalog catalog = catalog();
        Value value = Substitution.valueOf(argument, parameters, catalog)
                .or(() -> new SimpleExpressions(parameters, catalog).evaluate(argument))
                .orElseGet(() -> {
                    Expression typed = argument instanceof RowConstructor
                            ? new Cast(argument, Names.typeName(catalog.type(type.oid())))
                            : argument;
                    Substitution.Bound bound =
                            Substitution.apply(Expressions.select(typed), parameters, catalog, Set.of());
                    RoutineHost.Result result =
                            host.execute(bound.statement(), bound.statement().toSql(), bound.bindings(), 2);
                    if (result.rows().size() != 1) {
                        throw notOneValue();
                    }
                    return Value.of(
                            SqlType.of(requireNonNull(result.columns()).getFirst(), catalog),
                            result.rows().getFirst().getFirst());
                });
        return casts.to(type, value);
    }

    /** Brings the client's parameters into the form that their types print. */
    private List<Value> read(List<Bindings.Parameter> given) {
        if (given.stream().allMatch(each -> each.format() == Format.TEXT && Casts.PLAIN.contains(each.type()))) {
            return given.stream()
                    .map(each -> each.value() == null
                            ? Value.nullOf(SqlType.of(each.type()))
                            : casts.read(Text.decode(each.value(), 0, each.value().length, UTF_8), each.type()))
                    .toList();
        }
        Select select = Select.of(
                IntStream.rangeClosed(1, given.size())
                        .mapToObj(number -> new SelectItem(new Parameter(number), null))
                        .toList(),
                List.of(),
                null);
        RoutineHost.Result result = host.execute(select, select.toSql(), new Bindings(given, List.of()), 1);
        return Value.row(requireNonNull(result.columns()), result.rows().getFirst(), catalog())
                .fields(catalog())
                .stream()
                .map(Value.Field::value)
                .toList();
    }

    private Catalog catalog() {
        return host.names().schema().catalog();
    }

    private static PostgresException notOneValue() {
        return PostgresException.unsupported(
                "a routine that the router runs takes no set and no COLLATE as an argument",
                "Call it once for each value.");
    }
}
