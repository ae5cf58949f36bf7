package dev.neki.server.engine.query;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.row.Column;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.plan.Arguments;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The client's parameters, and after them those that the plan computes as it runs. */
final class ParameterValues implements EvalContext.Parameters, Arguments {
    private final ExecutionContext context;
    private final Bindings client;
    private final Set<Expr.Parameter> expected = new LinkedHashSet<>();
    private final Map<Expr.Parameter, @Nullable Object> decoded = new HashMap<>();
    private final TreeMap<Integer, Computed> computed = new TreeMap<>();

    private record Computed(@Nullable Object value, Bindings.Parameter encoded) {}

    ParameterValues(ExecutionContext context) {
        this.context = context;
        this.client = context.bindings();
    }

    /** Notes the client's parameters that an expression reads. */
    void expect(Expr expr) {
        ExprTrees.walk(expr, node -> {
            if (node instanceof Expr.Parameter parameter && parameter.number() <= client.count()) {
                expected.add(parameter);
            }
        });
    }

    /** Decodes them before any row is read, since that may fail as a Bind does, or need a shard's help. */
    void readClientValues() {
        expected.forEach(parameter -> value(parameter.number(), parameter.type()));
    }

    void set(int number, int type, @Nullable Object value) {
        byte[] bytes = value == null ? null : Types.get(type).encode(value);
        computed.put(number, new Computed(value, new Bindings.Parameter(type, Format.BINARY, bytes)));
    }

    /** Sets a parameter to a field as it is. The evaluator can read that only if it is binary, and of a type that it knows. */
    void set(int number, Column column, byte @Nullable [] field) {
        Object value = field == null || column.format() == Format.TEXT
                ? null
                : Types.find(column.type())
                        .map(type -> type.decode(field, 0, field.length))
                        .orElse(null);
        computed.put(number, new Computed(value, new Bindings.Parameter(column.type(), column.format(), field)));
    }

    Bindings.Parameter encoded(int number) {
        return number <= client.count()
                ? client.parameters().get(number - 1)
                : computed(number).encoded();
    }

    private Computed computed(int number) {
        return Objects.requireNonNull(computed.get(number), "a parameter is read before it is computed");
    }

    @Override
    public @Nullable Object value(int number, int type) {
        if (number > client.count()) {
            return computed(number).value();
        }
        return decoded.computeIfAbsent(
                new Expr.Parameter(number, type), unused -> decode(encoded(number), Types.get(type)));
    }

    private @Nullable Object decode(Bindings.Parameter parameter, ValueType type) {
        byte[] bytes = parameter.value();
        if (bytes == null) {
            return null;
        }
        if (parameter.format() == Format.BINARY) {
            return type.decode(bytes, 0, bytes.length);
        }
        String text = (String) Types.get(Oid.TEXT).decode(bytes, 0, bytes.length);
        return type.parse(text, context.evaluation().settings()).orElseGet(() -> {
            List<Bindings.Parameter> asked = List.of(new Bindings.Parameter(type.oid(), Format.TEXT, bytes));
            byte[] binary = Objects.requireNonNull(
                    PostgresFormatter.convert(asked, Format.BINARY, context).getFirst());
            return type.decode(binary, 0, binary.length);
        });
    }

    @Override
    public @Nullable String setting(String name) {
        return context.arguments().setting(name);
    }

    @Override
    public int count() {
        return computed.isEmpty() ? client.count() : computed.lastKey();
    }

    @Override
    public boolean isBinary(int index) {
        return encoded(index + 1).format() == Format.BINARY;
    }

    @Override
    public byte @Nullable [] value(int index) {
        return encoded(index + 1).value();
    }
}
