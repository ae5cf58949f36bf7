package dev.neki.planner;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.plan.Arguments;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Java objects as the arguments of a statement, in Postgres's text format. */
record ParameterValues(List<? extends @Nullable Object> values) implements Arguments {
    static Arguments of(Statement statement, List<? extends @Nullable Object> values) {
        int needed = Trees.findAll(statement, Parameter.class).stream()
                .mapToInt(Parameter::number)
                .max()
                .orElse(0);
        if (needed != values.size()) {
            throw new IllegalArgumentException(
                    "the statement takes " + needed + " parameters, but " + values.size() + " values are given");
        }
        return new ParameterValues(values);
    }

    @Override
    public int count() {
        return values.size();
    }

    @Override
    public boolean isBinary(int index) {
        return false;
    }

    @Override
    public byte @Nullable [] value(int index) {
        Object value = values.get(index);
        return value == null ? null : text(value).getBytes(UTF_8);
    }

    private static String text(Object value) {
        if (value instanceof byte[] bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes);
        }
        if (!isArray(value)) {
            return value instanceof BigDecimal number ? number.toPlainString() : value.toString();
        }
        Object array = value instanceof Collection<?> elements ? elements.toArray() : value;
        return IntStream.range(0, Array.getLength(array))
                .mapToObj(index -> element(Array.get(array, index)))
                .collect(Collectors.joining(",", "{", "}"));
    }

    private static String element(@Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        return isArray(value)
                ? text(value)
                : '"' + text(value).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private static boolean isArray(Object value) {
        return value instanceof Collection || (value.getClass().isArray() && !(value instanceof byte[]));
    }
}
