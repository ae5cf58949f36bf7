package dev.neki.parser.json;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import java.lang.reflect.RecordComponent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a tree as JSON, without recursion. */
final class TreeWriter {
    /** Punctuation and keys, which wait among the values that are still to be written. */
    private record Syntax(String text) {}

    private TreeWriter() {}

    static String write(Node tree) {
        StringBuilder json = new StringBuilder();
        Deque<Object> pending = new ArrayDeque<>(List.of(tree));
        while (!pending.isEmpty()) {
            switch (pending.pop()) {
                case Syntax syntax -> json.append(syntax.text());
                case Node node -> parts(node).reversed().forEach(pending::push);
                case List<?> list -> parts(list).reversed().forEach(pending::push);
                case QualifiedName name -> pending.push(name.parts());
                case Position position -> json.append(position.offset());
                case String text -> quote(text, json);
                case Enum<?> constant -> quote(constant.name(), json);
                case Object numberOrBoolean -> json.append(numberOrBoolean);
            }
        }
        return json.toString();
    }

    private static List<Object> parts(Node node) {
        NodeType type = NodeType.of(node);
        List<Object> parts = new ArrayList<>(List.of(new Syntax("{\"" + NodeType.KEY + "\":"), type.name()));
        for (RecordComponent component : type.components()) {
            Object value = valueOf(component, node);
            if (value != null && !isDefault(value)) {
                parts.add(new Syntax(",\"" + component.getName() + "\":"));
                parts.add(value);
            }
        }
        parts.add(new Syntax("}"));
        return parts;
    }

    private static List<Object> parts(List<?> list) {
        List<Object> parts = new ArrayList<>(List.of(new Syntax("[")));
        for (Object element : list) {
            if (parts.size() > 1) {
                parts.add(new Syntax(","));
            }
            parts.add(element);
        }
        parts.add(new Syntax("]"));
        return parts;
    }

    private static boolean isDefault(Object value) {
        return switch (value) {
            case Boolean flag -> !flag;
            case Position position -> position.offset() < 0;
            default -> false;
        };
    }

    private static @Nullable Object valueOf(RecordComponent component, Node node) {
        try {
            return component.getAccessor().invoke(node);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException("cannot read " + component, failure);
        }
    }

    private static void quote(String text, StringBuilder json) {
        json.append('"');
        text.codePoints().forEach(character -> {
            switch (character) {
                case '"', '\\' -> json.append('\\').append((char) character);
                case '\n' -> json.append("\\n");
                default -> {
                    if (character < ' ' || Character.getType(character) == Character.SURROGATE) {
                        json.append("\\u%04x".formatted(character));
                    } else {
                        json.appendCodePoint(character);
                    }
                }
            }
        });
        json.append('"');
    }
}
