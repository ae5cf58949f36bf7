package dev.neki.parser.json;

import dev.neki.parser.ast.Node;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record of the tree, under its name in JSON: {@code Select}, {@code Selector.Slice} or {@code plpgsql.Step.If}. */
record NodeType(String name, List<RecordComponent> components, Constructor<?> constructor) {
    /** The key that holds the name. */
    static final String KEY = "node";

    private static final String ROOT = "dev.neki.parser.";
    private static final String SQL = "ast.";
    private static final String PLPGSQL = "plpgsql.";

    private static final ClassValue<NodeType> TYPES = new ClassValue<>() {
        @Override
        protected NodeType computeValue(Class<?> type) {
            String name =
                    type.getName().replace(ROOT + SQL, "").replace(ROOT, "").replace('$', '.');
            if (!type.isRecord() || !type.getName().startsWith(ROOT)) {
                throw new IllegalArgumentException(name + " is not one of the parser's nodes");
            }
            List<RecordComponent> components = List.of(type.getRecordComponents());
            try {
                return new NodeType(
                        name,
                        components,
                        type.getConstructor(components.stream()
                                .map(RecordComponent::getType)
                                .toArray(Class<?>[]::new)));
            } catch (NoSuchMethodException hidden) {
                throw new IllegalArgumentException(name + " is not public", hidden);
            }
        }
    };

    static NodeType of(Node node) {
        return TYPES.get(node.getClass());
    }

    /** Returns null unless the name is a node's. No other class is initialized. */
    static @Nullable NodeType named(String name) {
        String prefix = name.startsWith(PLPGSQL) ? PLPGSQL : SQL;
        String nested = name.substring(name.startsWith(PLPGSQL) ? PLPGSQL.length() : 0);
        try {
            Class<?> type = Class.forName(ROOT + prefix + nested.replace('.', '$'), false, Node.class.getClassLoader());
            return type.isRecord() && Node.class.isAssignableFrom(type) ? TYPES.get(type) : null;
        } catch (ClassNotFoundException | NoClassDefFoundError unknown) {
            return null;
        }
    }
}
