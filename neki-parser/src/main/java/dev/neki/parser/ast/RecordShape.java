package dev.neki.parser.ast;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and rebuilds the nodes of one record class through its components, so that no node needs walker code. */
final class RecordShape {
    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            return new RecordShape(type);
        }
    };

    private final Method[] accessors;
    private final boolean[] holdsNodes;
    private final boolean leaf;
    private final Constructor<?> constructor;

    private RecordShape(Class<?> type) {
        RecordComponent[] components = type.isRecord() ? type.getRecordComponents() : new RecordComponent[0];
        accessors = Arrays.stream(components).map(RecordComponent::getAccessor).toArray(Method[]::new);
        holdsNodes = new boolean[components.length];
        for (int index = 0; index < components.length; index++) {
            holdsNodes[index] = holdsNodes(components[index].getGenericType());
        }
        leaf = Arrays.stream(components).map(RecordComponent::getGenericType).noneMatch(RecordShape::holdsNodes);
        constructor = Arrays.stream(type.getDeclaredConstructors())
                .filter(candidate -> !type.isRecord()
                        || Arrays.equals(
                                candidate.getParameterTypes(),
                                Arrays.stream(components)
                                        .map(RecordComponent::getType)
                                        .toArray()))
                .findFirst()
                .orElseThrow();
    }

    static RecordShape of(Node node) {
        return SHAPES.get(node.getClass());
    }

    private static boolean holdsNodes(Type type) {
        return type instanceof ParameterizedType list
                ? holdsNodes(list.getActualTypeArguments()[0])
                : type instanceof Class<?> plain && (plain.isInterface() || Node.class.isAssignableFrom(plain));
    }

    List<Node> children(Node node) {
        List<Node> children = new ArrayList<>();
        for (int index = 0; index < accessors.length; index++) {
            if (holdsNodes[index]) {
                collect(component(node, index), children);
            }
        }
        return children;
    }

    /** Adds all of a node's components, unless it is of a kind that has no children. */
    boolean addComponents(Node node, List<@Nullable Object> components) {
        if (leaf) {
            return false;
        }
        for (int index = 0; index < accessors.length; index++) {
            components.add(component(node, index));
        }
        return true;
    }

    void addStrings(Node node, List<String> strings) {
        for (int index = 0; index < accessors.length; index++) {
            collectStrings(component(node, index), strings);
        }
    }

    private static void collectStrings(@Nullable Object value, List<String> strings) {
        if (value instanceof String string) {
            strings.add(string);
        } else if (value instanceof QualifiedName name) {
            strings.addAll(name.parts());
        } else if (value instanceof List<?> list) {
            list.forEach(element -> collectStrings(element, strings));
        }
    }

    String componentName(int index) {
        return accessors[index].getName();
    }

    Node withChildren(Node node, List<? extends Node> children) {
        List<Node> present = children(node);
        if (present.size() != children.size()) {
            throw new IllegalArgumentException(
                    node.getClass().getSimpleName() + " has " + present.size() + " children, not " + children.size());
        }
        if (identical(present, children)) {
            return node;
        }
        Iterator<? extends Node> replacements = children.iterator();
        @Nullable Object[] values = new Object[accessors.length];
        for (int index = 0; index < values.length; index++) {
            Object value = component(node, index);
            values[index] = value != null && holdsNodes[index] ? replace(value, replacements) : value;
        }
        try {
            return (Node) constructor.newInstance(values);
        } catch (ReflectiveOperationException | IllegalArgumentException failure) {
            throw new IllegalArgumentException(
                    "the new children do not fit " + node.getClass().getSimpleName(), failure);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Equality would compare whole subtrees, and ignore positions.
    private static boolean identical(List<Node> present, List<? extends Node> replacements) {
        for (int index = 0; index < present.size(); index++) {
            if (present.get(index) != replacements.get(index)) {
                return false;
            }
        }
        return true;
    }

    private @Nullable Object component(Node node, int index) {
        try {
            return accessors[index].invoke(node);
        } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException("cannot read " + accessors[index], failure);
        }
    }

    private static void collect(@Nullable Object value, List<Node> children) {
        if (value instanceof Node child) {
            children.add(child);
        } else if (value instanceof List<?> list) {
            for (Object element : list) {
                collect(element, children);
            }
        }
    }

    private static Object replace(Object value, Iterator<? extends Node> replacements) {
        if (value instanceof List<?> list) {
            return list.stream().map(element -> replace(element, replacements)).toList();
        }
        return value instanceof Node ? replacements.next() : value;
    }
}
