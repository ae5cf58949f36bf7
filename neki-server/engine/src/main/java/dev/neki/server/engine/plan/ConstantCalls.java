package dev.neki.server.engine.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.Text;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.server.coordinator.call.Bindings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A SELECT of nothing but calls of one built-in function, whose arguments are strings, Booleans or parameters. */
public record ConstantCalls(List<FunctionCall> calls) {
    private static final Set<Integer> TEXT = Set.of(19, 25, 1043);
    private static final Set<String> PLAIN_TYPES = Set.of("text", "varchar", "bool");

    /** Returns the calls, or null if the statement is anything else. */
    static @Nullable ConstantCalls of(@Nullable Statement statement, String function, Catalog catalog) {
        if (!(statement instanceof Select select)
                || select.items().isEmpty()
                || !select.from().isEmpty()) {
            return null;
        }
        List<FunctionCall> calls = new ArrayList<>();
        for (SelectItem item : select.items()) {
            if (!(item.expression() instanceof FunctionCall call)
                    || !call.name().name().equals(function)
                    || !call.arguments().stream().allMatch(ConstantCalls::isConstant)) {
                return null;
            }
            calls.add(call);
        }
        return select.equals(Select.of(select.items(), List.of(), null))
                        && catalog.functions(function).stream().allMatch(PgFunction::isBuiltIn)
                ? new ConstantCalls(calls)
                : null;
    }

    /** Returns each call's arguments as text, or null if one is NULL, of another type, or no valid text. */
    @Nullable
    List<List<String>> arguments(Bindings bindings) {
        List<List<String>> all = new ArrayList<>();
        for (FunctionCall call : calls) {
            List<String> values = new ArrayList<>();
            for (Expression argument : call.arguments()) {
                String value = value(argument instanceof Cast cast ? cast.operand() : argument, bindings);
                if (value == null || value.indexOf('\0') >= 0) {
                    return null;
                }
                values.add(value);
            }
            all.add(values);
        }
        return all;
    }

    private static boolean isConstant(Expression argument) {
        Expression value = argument instanceof Cast cast
                        && PLAIN_TYPES.contains(cast.type().name().name())
                        && cast.type().modifiers().isEmpty()
                ? cast.operand()
                : argument;
        return value instanceof Parameter
                || (value instanceof Literal literal
                        && (literal.kind() == Literal.Kind.STRING || literal.kind() == Literal.Kind.BOOLEAN));
    }

    private static @Nullable String value(Expression argument, Bindings bindings) {
        if (argument instanceof Literal literal) {
            return literal.value();
        }
        Bindings.Parameter given = bindings.parameters().get(((Parameter) argument).number() - 1);
        byte[] bytes = given.value();
        if (bytes == null) {
            return null;
        }
        if (given.type() == Oid.BOOL) {
            String text = given.format() == Format.BINARY
                    ? Arrays.toString(bytes)
                    : new String(bytes, UTF_8).toLowerCase(Locale.ROOT);
            return switch (text) {
                case "[1]", "t", "true", "1" -> "true";
                case "[0]", "f", "false", "0" -> "false";
                default -> null;
            };
        }
        return TEXT.contains(given.type()) ? Text.decode(bytes, 0, bytes.length, UTF_8) : null;
    }
}
