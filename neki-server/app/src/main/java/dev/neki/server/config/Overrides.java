package dev.neki.server.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.neki.server.embedded.StartupException;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Lets the environment replace fields of a config file. {@code PREFIX_ETCD__PASSWORD} is the field {@code password} of
 * {@code etcd}: two underscores go one level down, and case does not matter. A value that starts with a bracket or a
 * brace is JSON if it can be read as such.
 */
record Overrides(String prefix, Map<String, String> environment) {
    static final Overrides NONE = new Overrides("", Map.of());

    /** Returns the variables that apply, those of outer fields first. */
    List<String> names() {
        return environment.keySet().stream()
                .filter(name -> name.startsWith(prefix))
                .sorted()
                .toList();
    }

    void applyTo(ObjectNode root, ObjectMapper mapper) {
        for (String variable : names()) {
            String[] path = variable.substring(prefix.length()).split("__", -1);
            JsonNode parent = root;
            for (int depth = 0; depth < path.length - 1; depth++) {
                JsonNode child = parent.isArray()
                        ? parent.get(index(parent, path[depth], variable))
                        : parent.path(field(parent, path[depth]));
                parent =
                        child.isContainerNode() ? child : put(parent, path[depth], mapper.createObjectNode(), variable);
            }
            put(parent, path[path.length - 1], value(requireNonNull(environment.get(variable)), mapper), variable);
        }
    }

    private static JsonNode put(JsonNode parent, String step, JsonNode value, String variable) {
        if (parent instanceof ArrayNode array) {
            array.set(index(array, step, variable), value);
        } else {
            ((ObjectNode) parent).set(field(parent, step), value);
        }
        return value;
    }

    private static int index(JsonNode array, String step, String variable) {
        if (!step.matches("\\d{1,9}") || Integer.parseInt(step) >= array.size()) {
            throw new StartupException(variable + ": " + step + " is not a position in the array, counted from 0");
        }
        return Integer.parseInt(step);
    }

    private static String field(JsonNode object, String step) {
        return object.properties().stream()
                .map(Map.Entry::getKey)
                .filter(name -> name.replace('-', '_').equalsIgnoreCase(step))
                .findFirst()
                .orElse(step.toLowerCase(Locale.ROOT));
    }

    private static JsonNode value(String text, ObjectMapper mapper) {
        try {
            return text.startsWith("[") || text.startsWith("{") ? mapper.readTree(text) : TextNode.valueOf(text);
        } catch (JsonProcessingException plainText) {
            return TextNode.valueOf(text);
        }
    }
}
