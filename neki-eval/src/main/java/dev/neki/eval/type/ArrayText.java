package dev.neki.eval.type;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The text syntax of arrays, apart from that of their elements. */
public final class ArrayText {
    private final String text;
    private int index = 1;

    private ArrayText(String text) {
        this.text = text;
    }

    /** Returns the elements of a flat array, or nothing for any other text. */
    public static Optional<List<@Nullable String>> split(String text) {
        String trimmed = InputText.trim(text);
        return trimmed.startsWith("{") && trimmed.endsWith("}") ? new ArrayText(trimmed).items() : Optional.empty();
    }

    private Optional<List<@Nullable String>> items() {
        List<@Nullable String> items = new ArrayList<>();
        int last = text.length() - 1;
        skipSpace();
        if (index == last) {
            return Optional.of(items);
        }
        while (item(items)) {
            if (index == last) {
                return Optional.of(items);
            }
            if (text.charAt(index++) != ',') {
                break;
            }
            skipSpace();
        }
        return Optional.empty();
    }

    private boolean item(List<@Nullable String> items) {
        if (text.charAt(index) != '"') {
            int start = index;
            while ("{},\"\\".indexOf(text.charAt(index)) < 0) {
                index++;
            }
            String bare = InputText.trim(text.substring(start, index));
            items.add(InputText.lower(bare).equals("null") ? null : bare);
            return !bare.isEmpty();
        }
        StringBuilder quoted = new StringBuilder();
        for (index++; index < text.length() - 1; index++) {
            if (text.charAt(index) == '"') {
                index++;
                skipSpace();
                items.add(quoted.toString());
                return true;
            }
            quoted.append(text.charAt(text.charAt(index) == '\\' ? ++index : index));
        }
        return false;
    }

    private void skipSpace() {
        while (InputText.isSpace(text.charAt(index))) {
            index++;
        }
    }

    static String print(ArrayValue array, Function<Object, String> printer) {
        if (array.elements().isEmpty()) {
            return "{}";
        }
        StringBuilder text = new StringBuilder();
        if (array.dimensions().stream().anyMatch(dimension -> dimension.lowerBound() != 1)) {
            for (ArrayValue.Dimension dimension : array.dimensions()) {
                int lower = dimension.lowerBound();
                text.append('[')
                        .append(lower)
                        .append(':')
                        .append(lower + dimension.length() - 1)
                        .append(']');
            }
            text.append('=');
        }
        printLevel(array.dimensions(), array.elements().iterator(), printer, text);
        return text.toString();
    }

    private static void printLevel(
            List<ArrayValue.Dimension> dimensions,
            Iterator<@Nullable Object> elements,
            Function<Object, String> printer,
            StringBuilder text) {
        if (dimensions.isEmpty()) {
            Object element = elements.next();
            text.append(element == null ? "NULL" : quoted(printer.apply(element)));
            return;
        }
        for (int index = 0; index < dimensions.getFirst().length(); index++) {
            text.append(index == 0 ? '{' : ',');
            printLevel(dimensions.subList(1, dimensions.size()), elements, printer, text);
        }
        text.append('}');
    }

    private static String quoted(String item) {
        boolean plain = !item.isEmpty()
                && !InputText.lower(item).equals("null")
                && item.chars().noneMatch(each -> "{},\"\\".indexOf(each) >= 0 || InputText.isSpace((char) each));
        return plain ? item : inQuotes(item);
    }

    /** Returns an element of an array, or a field of a record, in the quotes that make any text one. */
    public static String inQuotes(String item) {
        return '"' + item.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
