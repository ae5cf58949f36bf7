package dev.neki.server.engine.catalog;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The SQL of views, checks, policies and their kin in one run of {@code objects.sql}, each under a digest of all that it
 * is printed from. Postgres locks the tables of a definition to print it, so a load that printed what it knows already
 * would wait for any transaction that holds one exclusively, and two that change different tables could deadlock.
 */
final class PrintedDefinitions {
    private static final String ROW = "printed ";
    private static final Pattern OID = Pattern.compile("\"oid\" : (-?\\d+)");

    private final String mark = UUID.randomUUID().toString();
    private final Pattern places = Pattern.compile("\"" + mark + "([\\w.]+)\"");
    private final Map<String, String> known;
    private final Map<String, Definition> byPlace = new HashMap<>();
    private final Map<Integer, Map<String, String>> byObject = new HashMap<>();

    private record Definition(String digest, String json) {}

    /** Takes the definitions that need not be printed, as JSON by digest. */
    PrintedDefinitions(Map<String, String> known) {
        this.known = known;
    }

    /** Returns the query's first parameter: a JSON object whose keys are the digests that need not be printed. */
    String digests() {
        return known.keySet().stream().map(digest -> "\"" + digest + "\":0").collect(Collectors.joining(",", "{", "}"));
    }

    /** Returns the query's second parameter, which no user's text can contain, and which marks a definition's place. */
    String mark() {
        return mark;
    }

    /** Takes the query's result, and returns the rows of objects with each definition in its place. */
    List<String> complete(List<List<@Nullable String>> result) {
        Map<Boolean, List<String>> rows = result.stream()
                .map(row -> Objects.requireNonNull(row.getFirst()))
                .collect(Collectors.partitioningBy(row -> row.startsWith(ROW)));
        rows.getOrDefault(true, List.of()).forEach(this::note);
        return rows.getOrDefault(false, List.of()).stream()
                .map(this::completeRow)
                .toList();
    }

    /** Returns the definitions in an object that has been loaded, as JSON by digest. */
    Map<String, String> of(int oid) {
        return byObject.getOrDefault(oid, Map.of());
    }

    /** Takes a row with a place, a digest, and the text as JSON if it was not known and still exists. */
    private void note(String row) {
        String[] parts = row.substring(ROW.length()).split(" ", 3);
        String json = parts[2].isEmpty() ? known.get(parts[1]) : parts[2];
        if (json != null) {
            byPlace.put(parts[0], new Definition(parts[1], json));
        }
    }

    private String completeRow(String row) {
        Map<String, String> used = new HashMap<>();
        String whole = places.matcher(row).replaceAll(place -> {
            Definition definition = byPlace.get(place.group(1));
            if (definition == null) {
                return "null";
            }
            used.put(definition.digest(), definition.json());
            return Matcher.quoteReplacement(definition.json());
        });
        Matcher oid = OID.matcher(row);
        if (!used.isEmpty() && oid.find()) {
            byObject.put(Integer.parseInt(oid.group(1)), used);
        }
        return whole;
    }
}
