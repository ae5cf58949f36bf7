package dev.neki.server.engine.constraint;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Overriding;
import dev.neki.parser.ast.Parameter;
import dev.neki.planner.catalog.Attribute;
import dev.neki.server.coordinator.call.Bindings;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The value that an INSERT gives a column as a parameter or a constant, where the router can tell exactly what Postgres will
 * store: an integer, a text or a UUID that needs no conversion.
 *
 * @param type that of the expression
 */
record GivenValue(Attribute column, Expression expression, int type) {
    private static final List<Set<Integer>> FAMILIES =
            List.of(Set.of(Oid.INT2, Oid.INT4, Oid.INT8), Set.of(Oid.TEXT, Oid.VARCHAR), Set.of(Oid.UUID));
    private static final int TYPMOD_OFFSET = 4;

    /** A stored value as text and in binary format. Both are null for NULL. */
    @SuppressWarnings("ArrayRecordComponent") // Raw protocol bytes, never compared or changed.
    record Stored(@Nullable String text, byte @Nullable [] binary) {
        static final Stored NULL = new Stored(null, null);
    }

    static Optional<GivenValue> of(PlainInsert insert, Attribute column, List<Integer> parameterTypes) {
        Expression given = insert.valueOf(column);
        boolean isNull = given instanceof DefaultValue && column.defaultSql() == null && !column.isIdentity();
        Expression expression = isNull ? Literal.NULL : given;
        int type = switch (expression) {
            case Parameter parameter
            when parameter.number() <= parameterTypes.size() -> parameterTypes.get(parameter.number() - 1);
            case Literal literal ->
                switch (literal.kind()) {
                    case INTEGER, BIGINT -> Oid.INT8;
                    case STRING, NULL -> column.type();
                    case NUMERIC, BIT_STRING, BOOLEAN -> 0;
                };
            default -> 0;
        };
        // OVERRIDING USER VALUE discards what is given.
        boolean isStored = !column.isIdentity() || insert.statement().overriding() != Overriding.USER_VALUE;
        return isStored && FAMILIES.stream().anyMatch(family -> family.contains(type) && family.contains(column.type()))
                ? Optional.of(new GivenValue(column, expression, type))
                : Optional.empty();
    }

    /** Returns nothing if Postgres would reject the value, or cut it. */
    Optional<Stored> read(Bindings bindings) {
        if (expression instanceof Literal literal) {
            return literal.kind() == Literal.Kind.NULL ? Optional.of(Stored.NULL) : parse(literal.value());
        }
        int index = ((Parameter) expression).number() - 1;
        byte[] bytes = bindings.value(index);
        if (bytes == null) {
            return Optional.of(Stored.NULL);
        }
        if (!bindings.isBinary(index)) {
            return parse(new String(bytes, UTF_8));
        }
        try {
            ValueType given = Types.get(type);
            return parse(given.print(given.decode(bytes, 0, bytes.length), Settings.DEFAULT));
        } catch (EvalException invalid) {
            return Optional.empty();
        }
    }

    private Optional<Stored> parse(String text) {
        ValueType stored = Types.get(column.type());
        boolean fits = column.typmod() < 0 || text.codePointCount(0, text.length()) <= column.typmod() - TYPMOD_OFFSET;
        try {
            return stored.parse(text, Settings.DEFAULT)
                    .filter(value -> fits)
                    .map(value -> new Stored(stored.print(value, Settings.DEFAULT), stored.encode(value)));
        } catch (EvalException invalid) {
            return Optional.empty();
        }
    }
}
