package dev.neki.sidecar.connector;

import static java.util.stream.Collectors.joining;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/** A source's column names. A declared name finds its own, or else the one that differs only in case and punctuation. */
public final class ColumnNames {
    private static final int MAX_LISTED = 30;
    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{N}]+");

    private final List<String> names;
    private final Map<String, List<Integer>> places = new HashMap<>();

    public ColumnNames(List<String> names) {
        this.names = names;
        for (int index = 0; index < names.size(); index++) {
            places.computeIfAbsent(folded(names.get(index)), unused -> new ArrayList<>())
                    .add(index);
        }
    }

    /** Returns what names that match have in common. */
    public static String folded(String name) {
        String letters = PUNCTUATION
                .matcher(Normalizer.normalize(name, Normalizer.Form.NFC))
                .replaceAll("");
        return letters.isEmpty() ? name : letters.toLowerCase(Locale.ROOT);
    }

    /** Returns a column's index, or -1 if there is none or more than one. */
    public int find(String name) {
        List<Integer> near = near(name);
        List<Integer> same =
                near.stream().filter(index -> names.get(index).equals(name)).toList();
        List<Integer> found = same.isEmpty() ? near : same;
        return found.size() == 1 ? found.getFirst() : -1;
    }

    /** Returns a column's index, or throws the error that says what the source has. */
    public int require(String name, String source) {
        int index = find(name);
        if (index < 0) {
            throw new ConnectorException(
                    ConnectorException.COLUMN_NOT_FOUND,
                    source + (near(name).isEmpty() ? " has no column \"" : " has several columns called \"") + name
                            + "\"",
                    "Its columns are "
                            + names.stream()
                                    .limit(MAX_LISTED)
                                    .map(each -> '"' + each + '"')
                                    .collect(joining(", ")) + (names.size() > MAX_LISTED ? " and more" : "")
                            + ". A column's option column_name gives the source's name for it.");
        }
        return index;
    }

    private List<Integer> near(String name) {
        return places.getOrDefault(folded(name), List.of());
    }
}
