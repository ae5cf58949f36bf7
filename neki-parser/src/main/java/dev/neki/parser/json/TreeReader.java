package dev.neki.parser.json;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.nesting.DeepStack;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds a tree from JSON, each node as soon as its object ends, so that keys can come in any order. */
final class TreeReader {
    /** Enough for any tree that the parser makes, where one level can take several objects and arrays. */
    private static final int MAX_DEPTH = 65_536;

    private final JsonText json;
    private final int depthLimit;

    /** A string, a long, a boolean, a node, a list of values or null; and where it starts. */
    private record Value(@Nullable Object content, int offset) {}

    private TreeReader(String json, int depthLimit) {
        this.json = new JsonText(json);
        this.depthLimit = depthLimit;
    }

    static <T extends Node> T read(String json, Class<T> type) {
        try {
            return new TreeReader(json, DeepStack.SHALLOW_LEVELS).root(type);
        } catch (DeepStack.Needed deep) {
            return DeepStack.call(() -> new TreeReader(json, MAX_DEPTH).root(type));
        }
    }

    private <T extends Node> T root(Class<T> type) {
        Value root = value(0);
        json.expectEnd();
        return type.cast(convert(root, type));
    }

    private Value value(int depth) {
        int start = json.next();
        if (depth > depthLimit) {
            throw depthLimit < MAX_DEPTH
                    ? new DeepStack.Needed()
                    : json.error(start, "nested more than " + MAX_DEPTH + " levels deep");
        }
        if (json.accept("{")) {
            return new Value(node(members(depth), start), start);
        } else if (json.accept("[")) {
            return new Value(elements(depth), start);
        } else if (json.at("\"")) {
            return new Value(json.string(), start);
        } else if (json.accept("null")) {
            return new Value(null, start);
        }
        boolean isTrue = json.accept("true");
        return isTrue || json.accept("false") ? new Value(isTrue, start) : new Value(json.integer(), start);
    }

    private List<Value> elements(int depth) {
        List<Value> elements = new ArrayList<>();
        if (!json.at("]")) {
            do {
                elements.add(value(depth + 1));
            } while (json.accept(","));
        }
        json.expect("]");
        return elements;
    }

    private Map<String, Value> members(int depth) {
        Map<String, Value> members = new LinkedHashMap<>();
        if (!json.at("}")) {
            do {
                int start = json.next();
                String key = json.string();
                json.expect(":");
                if (members.put(key, value(depth + 1)) != null) {
                    throw json.error(start, "\"" + key + "\" is given twice");
                }
            } while (json.accept(","));
        }
        json.expect("}");
        return members;
    }

    private Object node(Map<String, Value> members, int start) {
        Value tag = members.remove(NodeType.KEY);
        if (tag == null || !(tag.content() instanceof String name)) {
            throw json.error(start, "an object needs the name of its record under \"" + NodeType.KEY + "\"");
        }
        NodeType type = NodeType.named(name);
        if (type == null) {
            throw json.error(tag.offset(), "there is no node \"" + name + "\"");
        }
        List<@Nullable Object> arguments = new ArrayList<>();
        for (RecordComponent component : type.components()) {
            Value member = members.remove(component.getName());
            arguments.add(
                    member == null || member.content() == null
                            ? absent(component.getType())
                            : convert(member, component.getGenericType()));
        }
        members.forEach((key, unknown) -> {
            throw json.error(unknown.offset(), name + " has no component \"" + key + "\"");
        });
        try {
            return type.constructor().newInstance(arguments.toArray());
        } catch (ReflectiveOperationException | IllegalArgumentException refused) {
            throw json.error(
                    start,
                    name + " lacks one of its components: "
                            + type.components().stream()
                                    .map(RecordComponent::getName)
                                    .toList());
        }
    }

    private static @Nullable Object absent(Class<?> type) {
        if (type == boolean.class) {
            return false;
        }
        return type == Position.class ? Position.NONE : null;
    }

    private Object convert(Value value, Type wanted) {
        Class<?> type = wanted instanceof Class<?> plain ? plain : List.class;
        Object content = value.content();
        if (content instanceof List<?> list && wanted instanceof ParameterizedType generic) {
            return convertAll(list, generic.getActualTypeArguments()[0]);
        } else if (content instanceof List<?> list && type == QualifiedName.class && !list.isEmpty()) {
            return new QualifiedName(convertAll(list, String.class).stream()
                    .map(String.class::cast)
                    .toList());
        } else if (content instanceof String name && type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .filter(constant -> ((Enum<?>) constant).name().equals(name))
                    .findFirst()
                    .orElseThrow(() ->
                            json.error(value.offset(), "expected one of " + Arrays.toString(type.getEnumConstants())));
        } else if (content instanceof Long number && number == number.intValue() && type == Position.class) {
            return Position.at(number.intValue());
        } else if (content instanceof Long number
                && number == number.intValue()
                && (type == int.class || type == Integer.class)) {
            return number.intValue();
        } else if (content != null
                && (type.isInstance(content)
                        || (content instanceof Long && type == long.class)
                        || (content instanceof Boolean && type == boolean.class))) {
            return content;
        }
        throw json.error(value.offset(), "expected a value of the type " + type.getSimpleName());
    }

    private List<Object> convertAll(List<?> values, Type wanted) {
        return values.stream().map(element -> convert((Value) element, wanted)).toList();
    }
}
