package dev.neki.planner.plan;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One step of a plan as EXPLAIN shows it, in any of its formats.
 *
 * @param properties labels with their values, in order. A value is a string, a number or a boolean
 */
public record Explanation(String name, Map<String, Object> properties, List<Explanation> children) {
    /** The figures of a whole statement, which follow its plan. */
    private static final List<String> SUMMARY = List.of("Planning Time", "Execution Time");

    /** As in Postgres, the text format has these in a step's first line. */
    private static final Set<String> IN_HEADING = Set.of(
            "Startup Cost",
            "Total Cost",
            "Plan Rows",
            "Plan Width",
            "Actual Startup Time",
            "Actual Total Time",
            "Actual Rows",
            "Actual Loops");

    public Explanation {
        properties = Collections.unmodifiableMap(new LinkedHashMap<>(properties));
        children = List.copyOf(children);
    }

    /** Makes a step without properties. */
    public static Explanation of(String name, Explanation... children) {
        return new Explanation(name, Map.of(), List.of(children));
    }

    /** Returns this step with one more property. */
    public Explanation with(String label, Object value) {
        return with(Map.of(label, value));
    }

    /** Returns this step with more properties. */
    public Explanation with(Map<String, ?> more) {
        Map<String, Object> all = new LinkedHashMap<>(properties);
        all.putAll(more);
        return new Explanation(name, all, children);
    }

    /** Returns this step with one more child. */
    public Explanation withChild(Explanation child) {
        List<Explanation> all = new ArrayList<>(children);
        all.add(child);
        return new Explanation(name, properties, all);
    }

    /** Returns the text format, a line for each row of EXPLAIN's result. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        withoutSummary().write(lines, "", "");
        summary().forEach((label, value) -> lines.add(label + ": " + value + " ms"));
        return lines;
    }

    /** Returns the JSON format, which has the outline of Postgres's: {@code [{"Plan": {"Node Type": …, "Plans": […]}}]}. */
    public String toJson() {
        ArrayNode document = JsonNodeFactory.instance.arrayNode();
        ObjectNode query = document.addObject();
        withoutSummary().write(query.putObject("Plan"));
        summary().forEach(query::putPOJO);
        return document.toPrettyString();
    }

    /** Returns the YAML format, in the same outline. */
    public String toYaml() {
        List<String> lines = new ArrayList<>(List.of("- Plan:"));
        withoutSummary().writeYaml(lines, "    ", "    ");
        summary().forEach((label, value) -> lines.add("  " + label + ": " + value));
        return String.join("\n", lines);
    }

    /** Returns the XML format, in the same outline. */
    public String toXml() {
        List<String> lines =
                new ArrayList<>(List.of("<explain xmlns=\"http://www.postgresql.org/2009/explain\">", "  <Query>"));
        withoutSummary().writeXml(lines, "    ");
        summary().forEach((label, value) -> lines.add("    " + element(label, value.toString())));
        lines.addAll(List.of("  </Query>", "</explain>"));
        return String.join("\n", lines);
    }

    private Map<String, Object> summary() {
        Map<String, Object> figures = new LinkedHashMap<>();
        SUMMARY.stream().filter(properties::containsKey).forEach(label -> figures.put(label, properties.get(label)));
        return figures;
    }

    private Explanation withoutSummary() {
        Map<String, Object> rest = new LinkedHashMap<>(properties);
        SUMMARY.forEach(rest::remove);
        return new Explanation(name, rest, children);
    }

    private String heading() {
        String heading = name;
        if (properties.containsKey("Total Cost")) {
            heading += figures(
                    "  (cost=%s..%s rows=%s width=%s)", "Startup Cost", "Total Cost", "Plan Rows", "Plan Width");
        } else if (properties.containsKey("Plan Rows")) {
            heading += figures("  (estimated rows=%s)", "Plan Rows");
        }
        if (properties.containsKey("Actual Rows")) {
            String time = properties.containsKey("Actual Total Time")
                    ? figures("time=%s..%s ", "Actual Startup Time", "Actual Total Time")
                    : "";
            heading += " (actual " + time + figures("rows=%s loops=%s)", "Actual Rows", "Actual Loops");
        }
        return heading;
    }

    private String figures(String format, String... labels) {
        return format.formatted(Stream.of(labels).map(properties::get).toArray());
    }

    /** A value is written as in JSON, which YAML takes too. */
    private void writeYaml(List<String> lines, String first, String indent) {
        lines.add(first + "Node Type: " + JsonNodeFactory.instance.textNode(name));
        properties.forEach((label, value) -> lines.add(indent
                + (label.matches("[A-Z][A-Za-z ]*") ? label : JsonNodeFactory.instance.textNode(label))
                + ": "
                + JsonNodeFactory.instance.pojoNode(value)));
        if (!children.isEmpty()) {
            lines.add(indent + "Plans:");
            children.forEach(child -> child.writeYaml(lines, indent + "  - ", indent + "    "));
        }
    }

    private void writeXml(List<String> lines, String indent) {
        lines.add(indent + "<Plan>");
        lines.add(indent + "  " + element("Node Type", name));
        properties.forEach((label, value) -> lines.add(indent + "  " + element(label, value.toString())));
        if (!children.isEmpty()) {
            lines.add(indent + "  <Plans>");
            children.forEach(child -> child.writeXml(lines, indent + "    "));
            lines.add(indent + "  </Plans>");
        }
        lines.add(indent + "</Plan>");
    }

    private static String element(String label, String text) {
        String tag = label.replaceAll("[^\\w.]", "-").replaceFirst("^(?![A-Za-z_])", "_");
        String escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
        return "<" + tag + ">" + escaped + "</" + tag + ">";
    }

    private void write(List<String> lines, String indent, String arrow) {
        lines.add(indent + arrow + heading());
        String inner = indent + " ".repeat(arrow.length() + 2);
        properties.forEach((label, value) -> {
            if (!IN_HEADING.contains(label)) {
                String text = inner + label + ": " + value.toString().replace("\n", "\n" + inner + "  ");
                text.lines().forEach(lines::add);
            }
        });
        for (Explanation child : children) {
            child.write(lines, inner, "->  ");
        }
    }

    private void write(ObjectNode node) {
        node.put("Node Type", name);
        properties.forEach(node::putPOJO);
        if (!children.isEmpty()) {
            ArrayNode plans = node.putArray("Plans");
            children.forEach(child -> child.write(plans.addObject()));
        }
    }
}
