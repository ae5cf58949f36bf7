package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Collation;
import dev.neki.eval.EvalContext;
import dev.neki.eval.Settings;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.function.Functions;
import dev.neki.eval.function.ScalarFunction;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Converts a value for an assignment, as PL/pgSQL does: by an assignment cast if there is one, and otherwise through text. */
record Casts(RoutineHost host) {

    /** The types whose text no setting changes, and which the evaluator reads and prints exactly. */
    static final Set<Integer> PLAIN =
            Set.of(Oid.BOOL, Oid.INT2, Oid.INT4, Oid.INT8, Oid.NUMERIC, Oid.TEXT, Oid.VARCHAR);

    Value to(SqlType target, Value value) {
        if (target.isAnonymousRecord()) {
            return toRecord(value);
        }
        SqlType source = value.type();
        if (source.oid() == target.oid() && (target.typmod() < 0 || target.typmod() == source.typmod())) {
            return value.withType(target);
        }
        Catalog catalog = catalog();
        PgType type = catalog.type(target.oid());
        if (type.kind() == PgType.Kind.DOMAIN) {
            return cast(to(new SqlType(type.base(), type.baseTypmod(), 0), value), type)
                    .withType(target);
        }
        if (value.isNull()) {
            return Value.nullOf(target);
        }
        if (source.equals(SqlType.LITERAL)) {
            // Only an interval's modifier changes how a literal is read: '2' may be hours or minutes.
            return type.oid() == Oid.INTERVAL
                    ? input("interval_in", type.oid(), target.typmod(), value).withType(target)
                    : to(target, value.withType(SqlType.TEXT));
        }
        Value converted = source.oid() == type.oid() ? value : convert(value, type);
        return (target.typmod() < 0 || converted.isNull() ? converted : limit(converted, type, target.typmod()))
                .withType(target);
    }

    /** Returns a value's text under the present settings. */
    @Nullable
    String print(Value value) {
        requireCurrent(value);
        if (!host.outputHasChanged()
                || value.isNull()
                || PLAIN.contains(value.type().oid())
                || value.isOpaque()) {
            return value.text();
        }
        if (value.type().isAnonymousRecord()) {
            List<@Nullable String> texts = new ArrayList<>();
            value.fields(catalog()).forEach(field -> texts.add(print(field.value())));
            return RowLiteral.print(texts);
        }
        return ask(new Parameter(1), value).text();
    }

    /** Throws if the value has the name of an object that the code has renamed since. */
    void requireCurrent(Value value) {
        host.requireCurrent(value.type().oid(), value.text());
        if (value.ownFields() != null) {
            value.ownFields().forEach(field -> requireCurrent(field.value()));
        }
    }

    /** Makes a row of a composite type from values by position. Those that are missing are NULL. */
    Value toRow(SqlType target, List<Value> values) {
        List<Value.Field> fields = new ArrayList<>();
        for (Attribute column : target.columns(catalog())) {
            Value given = fields.size() < values.size() ? values.get(fields.size()) : Value.nullOf(SqlType.TEXT);
            fields.add(new Value.Field(column.name(), to(SqlType.of(column, catalog()), given)));
        }
        return to(target, Value.row(SqlType.of(catalog().baseType(target.oid()).oid()), fields));
    }

    private Value toRecord(Value value) {
        if (value.isNull()) {
            return Value.nullOf(SqlType.RECORD);
        }
        if (!value.type().isRow(catalog())) {
            throw Errors.of(SqlState.FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented");
        }
        return value;
    }

    private Value convert(Value value, PgType target) {
        int source = value.type().oid();
        Schema schema = host.names().schema();
        if (target.kind() == PgType.Kind.COMPOSITE && value.type().isAnonymousRecord() && value.ownFields() != null) {
            return toRow(
                    SqlType.of(target.oid()),
                    value.fields(schema.catalog()).stream()
                            .map(Value.Field::value)
                            .toList());
        }
        boolean assignable = schema.catalog().type(source).kind() != PgType.Kind.PSEUDO
                && Planner.of(schema.catalog(), schema.topology()).isAssignable(source, target.oid());
        return assignable ? cast(value, target) : read(requireNonNull(print(value)), target.oid());
    }

    /** Reads text as a type's input function does. */
    Value read(String text, int type) {
        Value unread = Value.of(SqlType.of(type), text);
        return Optional.of(type)
                .filter(PLAIN::contains)
                .flatMap(plain -> Types.get(plain).parse(text, Settings.DEFAULT))
                .map(parsed -> valueOf(parsed, type))
                .orElseGet(() -> ask(new Parameter(1), unread));
    }

    private Value cast(Value value, PgType target) {
        int source = value.type().oid();
        Optional<ScalarFunction> own =
                PLAIN.contains(source) && PLAIN.contains(target.oid()) && !hasUsersCast(source, target.oid())
                        ? Functions.cast(source, target.oid())
                        : Optional.empty();
        return own.map(function -> valueOf(new Expr.Call(function, constant(value))))
                .orElseGet(() -> ask(new Cast(new Parameter(1), Names.typeName(target)), value));
    }

    private boolean hasUsersCast(int source, int target) {
        return catalog().userObjects().casts().stream()
                .anyMatch(cast -> cast.source() == source && cast.target() == target);
    }

    /** Applies a type modifier. A cast in SQL would not do, since it cuts a string that is too long where this fails. */
    private Value limit(Value value, PgType type, int typmod) {
        Literal modifier = Literal.of(typmod);
        PgCast coercion = catalog().cast(type.oid(), type.oid()).orElse(null);
        if (coercion == null) {
            return type.isArray() ? input("array_in", type.element(), typmod, value) : value;
        }
        PgFunction function = catalog().function(coercion.function());
        int count = function.argumentTypes().size();
        Optional<ScalarFunction> own = PLAIN.contains(type.oid())
                ? Functions.find(function.name(), function.argumentTypes(), Collation.NONE)
                : Optional.empty();
        if (own.isPresent()) {
            List<Expr> arguments =
                    List.of(constant(value), new Expr.Constant((long) typmod, Oid.INT4), Expr.Constant.FALSE);
            return valueOf(new Expr.Call(own.get(), arguments.subList(0, count)));
        }
        List<Expression> arguments = List.of(new Parameter(1), modifier, Literal.FALSE);
        return ask(
                FunctionCall.of(QualifiedName.of(function.schema(), function.name()), arguments.subList(0, count)),
                value);
    }

    /** Has an input function read a value's text. */
    private Value input(String function, int element, int typmod, Value value) {
        List<Expression> arguments =
                List.of(new Parameter(1), Literal.of(Integer.toUnsignedString(element)), Literal.of(typmod));
        return ask(FunctionCall.of(QualifiedName.system(function), arguments), value.withType(SqlType.LITERAL));
    }

    private static Expr constant(Value value) {
        int type = value.type().oid();
        String text = value.text();
        return new Expr.Constant(
                text == null
                        ? null
                        : Types.get(type).parse(text, Settings.DEFAULT).orElseThrow(),
                type);
    }

    private static Value valueOf(Expr expr) {
        return valueOf(Evaluator.valueOf(expr, EvalContext.CONSTANT), expr.type());
    }

    private static Value valueOf(@Nullable Object value, int type) {
        return Value.of(SqlType.of(type), value == null ? null : Types.get(type).print(value, Settings.DEFAULT));
    }

    private Value ask(Expression expression, Value argument) {
        Select select = Expressions.select(expression);
        RoutineHost.Result result =
                host.execute(select, select.toSql(), new Bindings(List.of(argument.parameter()), List.of()), 1);
        return Value.of(
                SqlType.of(requireNonNull(result.columns()).getFirst().typeOid()),
                result.rows().getFirst().getFirst());
    }

    private Catalog catalog() {
        return host.names().schema().catalog();
    }
}
