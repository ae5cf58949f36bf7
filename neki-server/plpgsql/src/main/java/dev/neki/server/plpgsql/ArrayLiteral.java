package dev.neki.server.plpgsql;

import static java.util.stream.Collectors.joining;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An array of any type, taken apart from the text that {@code array_out} writes.
 *
 * @param dimensions none if it is empty
 * @param elements in storage order
 */
record ArrayLiteral(List<Bounds> dimensions, List<@Nullable String> elements, char delimiter) {
    private static final int MAX_ELEMENTS = 1 << 24;

    /** The subscripts of one dimension. */
    record Bounds(int lower, int length) {}

    static ArrayLiteral parse(String text, char delimiter) {
        List<@Nullable String> elements = new ArrayList<>();
        int start = text.indexOf('{');
        // How many items the latest list at each depth has had.
        List<Integer> lengths = new ArrayList<>();
        int depth = 0;
        int index = start;
        while (index < text.length()) {
            char next = text.charAt(index);
            if (next == '}' || next == delimiter) {
                depth -= next == '}' ? 1 : 0;
                index++;
                continue;
            }
            if (depth > 0) {
                lengths.set(depth - 1, lengths.get(depth - 1) + 1);
            }
            if (next != '{') {
                index = readElement(text, index, delimiter, elements);
                continue;
            }
            if (depth == lengths.size()) {
                lengths.add(0);
            }
            lengths.set(depth++, 0);
            index++;
        }
        List<Bounds> dimensions = new ArrayList<>();
        for (int at = 0; !elements.isEmpty() && dimensions.size() < lengths.size(); at = text.indexOf(']', at) + 1) {
            int lower = start == 0 ? 1 : Integer.parseInt(text.substring(at + 1, text.indexOf(':', at)));
            dimensions.add(new Bounds(lower, lengths.get(dimensions.size())));
        }
        return new ArrayLiteral(dimensions, elements, delimiter);
    }

    private static int readElement(String text, int start, char delimiter, List<@Nullable String> elements) {
        int index = start;
        if (text.charAt(start) != '"') {
            while (text.charAt(index) != delimiter && text.charAt(index) != '}') {
                index++;
            }
            String bare = text.substring(start, index);
            elements.add(bare.equals("NULL") ? null : bare);
            return index;
        }
        StringBuilder quoted = new StringBuilder();
        while (text.charAt(++index) != '"') {
            quoted.append(text.charAt(text.charAt(index) == '\\' ? ++index : index));
        }
        elements.add(quoted.toString());
        return index + 1;
    }

    /** Returns the element at these subscripts, which is NULL outside the bounds. */
    @Nullable
    String get(List<Integer> subscripts) {
        int offset = offset(subscripts);
        return offset < 0 ? null : elements.get(offset);
    }

    /** Returns the array with one element replaced. Only an array of one dimension grows to make room for it. */
    ArrayLiteral with(List<Integer> subscripts, @Nullable String element) {
        List<@Nullable String> changed = new ArrayList<>(elements);
        if (dimensions.isEmpty()) {
            changed.add(element);
            return new ArrayLiteral(
                    subscripts.stream().map(each -> new Bounds(each, 1)).toList(), changed, delimiter);
        }
        if (subscripts.size() != dimensions.size()) {
            throw Errors.of("2202E", "wrong number of array subscripts");
        }
        int offset = offset(subscripts);
        if (offset >= 0) {
            changed.set(offset, element);
            return new ArrayLiteral(dimensions, changed, delimiter);
        }
        if (dimensions.size() > 1) {
            throw Errors.of("2202E", "array subscript out of range");
        }
        Bounds old = dimensions.getFirst();
        int subscript = subscripts.getFirst();
        int lower = Math.min(subscript, old.lower());
        long length = Math.max(subscript + 1L, (long) old.lower() + old.length()) - lower;
        if (length > MAX_ELEMENTS) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "array size exceeds the maximum allowed (" + MAX_ELEMENTS + ")");
        }
        changed.addAll(
                lower < old.lower() ? 0 : changed.size(), Collections.nCopies((int) length - old.length(), null));
        changed.set(subscript - lower, element);
        return new ArrayLiteral(List.of(new Bounds(lower, (int) length)), changed, delimiter);
    }

    /** Returns the arrays of the last so many dimensions, in storage order. */
    List<ArrayLiteral> slices(int count) {
        List<Bounds> inner = dimensions.subList(dimensions.size() - count, dimensions.size());
        int size = inner.stream().mapToInt(Bounds::length).reduce(1, Math::multiplyExact);
        return IntStream.range(0, elements.size() / size)
                .mapToObj(
                        index -> new ArrayLiteral(inner, elements.subList(index * size, (index + 1) * size), delimiter))
                .toList();
    }

    private int offset(List<Integer> subscripts) {
        if (subscripts.size() != dimensions.size()) {
            return -1;
        }
        int offset = 0;
        for (int index = 0; index < subscripts.size(); index++) {
            Bounds bounds = dimensions.get(index);
            long step = (long) subscripts.get(index) - bounds.lower();
            if (step < 0 || step >= bounds.length()) {
                return -1;
            }
            offset = offset * bounds.length() + (int) step;
        }
        return offset;
    }

    String print() {
        if (dimensions.stream().allMatch(bounds -> bounds.lower() == 1)) {
            return printItems();
        }
        return dimensions.stream()
                .map(bounds -> "[" + bounds.lower() + ":" + (bounds.lower() + bounds.length() - 1) + "]")
                .collect(joining("", "", "=" + printItems()));
    }

    private String printItems() {
        Stream<String> items = dimensions.size() > 1
                ? slices(dimensions.size() - 1).stream().map(ArrayLiteral::printItems)
                : elements.stream().map(this::quoted);
        return items.collect(joining(String.valueOf(delimiter), "{", "}"));
    }

    private String quoted(@Nullable String element) {
        if (element == null) {
            return "NULL";
        }
        return element.isEmpty()
                        || element.equalsIgnoreCase("null")
                        || element.chars()
                                .anyMatch(each -> each == delimiter || "\"\\{} \t\n\r\f\u000b".indexOf(each) >= 0)
                ? '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"'
                : element;
    }
}
