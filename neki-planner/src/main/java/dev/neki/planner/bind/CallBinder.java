package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionCall.Form;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.ValueFunction;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TypeModifiers;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.FunctionResolver;
import dev.neki.planner.typing.ResolvedCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Binds calls of functions, aggregates and window functions. */
record CallBinder(ExpressionBinder expressions) {
    Scalar call(FunctionCall call) {
        List<Scalar> arguments = new ArrayList<>();
        List<String> names = new ArrayList<>();
        for (Expression argument : call.arguments()) {
            if (argument instanceof NamedArgument named) {
                names.add(named.name());
                arguments.add(expressions.bind(named.value()));
            } else if (names.isEmpty()) {
                arguments.add(expressions.bind(argument));
            } else {
                throw new BindException(BindException.SYNTAX_ERROR, "positional argument cannot follow named argument");
            }
        }
        return call(call, arguments, new Arguments(List.copyOf(names), call.form() == Form.VARIADIC));
    }

    /** Binds a call whose arguments are bound already. */
    Scalar call(FunctionCall call, List<Scalar> given, Arguments notation) {
        String schema = expressions.binding().schemaOf(call.name());
        String name = call.name().name();
        boolean decorated = call.form() == Form.STAR
                || call.form() == Form.DISTINCT
                || !call.orderBy().isEmpty()
                || call.filter() != null;
        if (given.size() == 1 && !decorated && call.over() == null && notation.equals(Arguments.POSITIONAL)) {
            Optional<Scalar> other =
                    functions().asCast(schema, name, given.getFirst()).or(() -> asField(call, given));
            if (other.isPresent()) {
                return other.get();
            }
        }
        List<SortKey> order = new OrderBinder(expressions).expressions(call.orderBy(), !call.withinGroup());
        List<Scalar> arguments = new ArrayList<>(given);
        if (call.withinGroup()) {
            order.forEach(key -> arguments.add(key.value()));
        }
        ResolvedCall resolved = functions().resolve(schema, name, arguments, notation);
        PgFunction.Kind kind = resolved.definition().kind();
        Scalar filter = call.filter() == null ? null : expressions.condition(call.filter(), "FILTER");
        if (call.over() != null && (kind == PgFunction.Kind.AGGREGATE || kind == PgFunction.Kind.WINDOW)) {
            requirePlainWindowCall(call);
            WindowSpec window = new WindowBinder(expressions).bind(call.over());
            Scalar bound = new Scalar.WindowCall(
                    resolved.function(), resolved.arguments(), notation, filter, window, resolved.type());
            return expressions.scope().level().window(expressions.binding().ids(), name, bound);
        }
        if (kind == PgFunction.Kind.AGGREGATE) {
            return aggregated(
                    name, aggregate(call, given, order, resolved, notation).withFilter(filter));
        }
        if (kind != PgFunction.Kind.FUNCTION || decorated || call.over() != null) {
            throw new BindException(BindException.WRONG_OBJECT_TYPE, name + " cannot be called in this way");
        }
        Scalar.Call plain = new Scalar.Call(resolved.function(), resolved.arguments(), notation, resolved.type());
        return plain.function().is("pg_typeof") ? typeOf(plain) : new HiddenClocks(expressions.binding()).call(plain);
    }

    /** A value that may violate its domain moves between shards as the base type, so the answer is fixed here. */
    private Scalar typeOf(Scalar.Call call) {
        Catalog catalog = expressions.binding().catalog();
        int type = call.arguments().getFirst().type().oid();
        if (catalog.findType(type).filter(PgType::hasUnvalidatedCheck).isEmpty()) {
            return call;
        }
        // The call stays, for the effects and the errors of its argument.
        return new Scalar.Case(
                List.of(new Scalar.Case.When(
                        new Scalar.Is(call, Scalar.Is.Test.NOT_NULL),
                        Scalar.Constant.of(new TypeNames(catalog).name(type), call.type()))),
                Scalar.Constant.of(null, call.type()),
                call.type());
    }

    /** Binds {@code row.name} as {@code name(row)}, if there is such a function. */
    Optional<Scalar> onRow(String name, Scalar row) {
        return functions().find("", name, List.of(row), Arguments.POSITIONAL).map(resolved -> {
            boolean isAggregate = resolved.definition().kind() == PgFunction.Kind.AGGREGATE;
            return isAggregate
                    ? aggregated(
                            name, new Scalar.AggregateCall(resolved.function(), resolved.arguments(), resolved.type()))
                    : new Scalar.Call(resolved.function(), resolved.arguments(), resolved.type());
        });
    }

    /** Gives an aggregate to the innermost query whose columns it uses, and returns the column that stands for it. */
    Scalar aggregated(String name, Scalar call) {
        Set<Column> used = Trees.freeColumns(call);
        Scope owner = expressions.scope();
        while (owner != null
                && used.stream().noneMatch(owner.level().inputs()::contains)
                && !Level.uses(call, owner.level().aggregates())) {
            owner = owner.parent();
        }
        // The outermost scope is no query: its columns are a function's parameters.
        return (owner == null || owner.parent() == null ? expressions.scope() : owner)
                .level()
                .aggregate(expressions.binding().ids(), name, call);
    }

    Scalar sessionValue(ValueFunction function) {
        return switch (function.kind()) {
            case CURRENT_DATE -> clock(Oid.DATE, function);
            case CURRENT_TIME -> clock(Oid.TIMETZ, function);
            case CURRENT_TIMESTAMP -> clock(Oid.TIMESTAMPTZ, function);
            case LOCALTIME -> clock(Oid.TIME, function);
            case LOCALTIMESTAMP -> clock(Oid.TIMESTAMP, function);
            case CURRENT_ROLE, CURRENT_USER, USER -> builtIn("current_user");
            case SESSION_USER -> builtIn("session_user");
            case SYSTEM_USER -> builtIn("system_user");
            case CURRENT_CATALOG -> builtIn("current_database");
            case CURRENT_SCHEMA -> builtIn("current_schema");
        };
    }

    private Scalar.AggregateCall aggregate(
            FunctionCall call, List<Scalar> given, List<SortKey> keys, ResolvedCall resolved, Arguments notation) {
        PgFunction.Aggregate definition = resolved.definition().aggregate();
        if (definition != null && definition.ordered() != call.withinGroup()) {
            throw new BindException(
                    BindException.WRONG_OBJECT_TYPE,
                    "WITHIN GROUP is " + (call.withinGroup() ? "not allowed" : "required") + " for "
                            + call.name().name());
        }
        boolean distinct = call.form() == Form.DISTINCT;
        List<Scalar> arguments = new ArrayList<>(resolved.arguments().subList(0, given.size()));
        List<SortKey> order = new ArrayList<>(keys);
        for (int index = 0; index < order.size(); index++) {
            SortKey key = order.get(index);
            if (call.withinGroup()) {
                order.set(index, key.withValue(resolved.arguments().get(given.size() + index)));
            } else if (given.contains(key.value()) && distinct) {
                order.set(index, key.withValue(arguments.get(given.indexOf(key.value()))));
            }
        }
        if (definition != null && definition.hypothetical() && arguments.size() < order.size()) {
            throw new BindException(
                    BindException.UNDEFINED_FUNCTION,
                    call.name().name() + " needs a direct argument for each column of WITHIN GROUP");
        }
        if (definition != null && definition.hypothetical() && arguments.size() == order.size()) {
            for (int index = 0; index < order.size(); index++) {
                List<Scalar> pair = List.of(order.get(index).value(), arguments.get(index));
                List<Scalar> alike =
                        expressions.conversions().unify(pair, "WITHIN GROUP").values();
                order.set(index, order.get(index).withValue(alike.getFirst()));
                arguments.set(index, alike.getLast());
            }
        }
        if (distinct) {
            arguments.replaceAll(expressions.conversions()::settle);
        }
        return new Scalar.AggregateCall(
                resolved.function(),
                List.copyOf(arguments),
                notation,
                distinct,
                List.copyOf(order),
                call.withinGroup(),
                null,
                resolved.type());
    }

    private Optional<Scalar> asField(FunctionCall call, List<Scalar> row) {
        String name = call.name().name();
        return call.name().parts().size() > 1
                ? Optional.empty()
                : new NameBinder(expressions)
                        .field(row.getFirst(), name)
                        .filter(field -> functions()
                                .find("", name, row, Arguments.POSITIONAL)
                                .isEmpty());
    }

    private static void requirePlainWindowCall(FunctionCall call) {
        if (call.form() == Form.DISTINCT || !call.orderBy().isEmpty()) {
            throw new BindException(
                    BindException.NOT_SUPPORTED, "DISTINCT and ORDER BY are not implemented for window functions");
        }
    }

    private Scalar clock(int type, ValueFunction function) {
        int modifier = function.precision() == null
                ? -1
                : TypeModifiers.pack(type, List.of(function.precision())).orElseThrow();
        return expressions.conversions().cast(builtIn("now"), SqlType.of(type).withModifier(modifier));
    }

    private Scalar builtIn(String name) {
        ResolvedCall call = functions().resolve(PgSchema.CATALOG, name, List.of(), Arguments.POSITIONAL);
        return new Scalar.Call(call.function(), List.of(), call.type());
    }

    private FunctionResolver functions() {
        return expressions.binding().functions();
    }
}
