package dev.neki.planner.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes what {@link BundleReader} reads. */
public final class BundleWriter {
    private final List<Integer> numbers = new ArrayList<>();
    private final StringBuilder text = new StringBuilder();

    /** The place of each string, and of each other value by its numbers. */
    private final Map<Object, Integer> places = new HashMap<>();

    private BundleWriter() {}

    /** Writes a record or a list with all that it holds, and closes the stream. */
    public static void write(Object root, OutputStream file) throws IOException {
        BundleWriter writer = new BundleWriter();
        writer.place(root);
        ByteBuffer numbers = ByteBuffer.allocate((1 + writer.numbers.size()) * Integer.BYTES);
        numbers.putInt(writer.numbers.size());
        writer.numbers.forEach(numbers::putInt);
        try (OutputStream compressed = new GZIPOutputStream(file)) {
            compressed.write(numbers.array());
            compressed.write(writer.text.toString().getBytes(UTF_8));
        }
    }

    private int place(@Nullable Object value) {
        return switch (value) {
            case null -> entry(Tag.NULL, List.of());
            case Boolean flag -> entry(Tag.BOOLEAN, List.of(flag ? 1 : 0));
            case Character letter -> entry(Tag.CHARACTER, List.of((int) letter));
            case Integer number -> entry(Tag.INTEGER, List.of(number));
            case String string -> string(string);
            case Class<?> type ->
                entry(
                        Tag.CLASS,
                        placesOf(Stream.of(
                                type.getName(),
                                components(type).map(RecordComponent::getName).toList())));
            case Enum<?> constant ->
                entry(Tag.ENUM, placesOf(Stream.of(constant.getDeclaringClass(), constant.name())));
            case List<?> list ->
                entry(
                        Tag.LIST,
                        Stream.concat(Stream.of(list.size()), placesOf(list.stream()).stream())
                                .toList());
            case Record record ->
                entry(
                        Tag.RECORD,
                        placesOf(Stream.concat(
                                Stream.of(record.getClass()),
                                components(record.getClass()).map(part -> valueOf(part, record)))));
            default -> throw new IllegalArgumentException("a bundle cannot hold a " + value.getClass());
        };
    }

    private List<Integer> placesOf(Stream<?> values) {
        return values.map(this::place).toList();
    }

    private int string(String value) {
        if (!places.containsKey(value)) {
            text.append(value);
        }
        return add(value, List.of(Tag.STRING.code(), value.length()));
    }

    private int entry(Tag tag, List<Integer> operands) {
        List<Integer> entry =
                Stream.concat(Stream.of(tag.code()), operands.stream()).toList();
        return add(entry, entry);
    }

    private int add(Object key, List<Integer> entry) {
        if (places.putIfAbsent(key, places.size()) == null) {
            numbers.addAll(entry);
        }
        return Objects.requireNonNull(places.get(key));
    }

    private static Stream<RecordComponent> components(Class<?> type) {
        return type.isRecord() ? Arrays.stream(type.getRecordComponents()) : Stream.empty();
    }

    private static @Nullable Object valueOf(RecordComponent part, Record record) {
        try {
            return part.getAccessor().invoke(record);
        } catch (ReflectiveOperationException notPublic) {
            throw new IllegalArgumentException("cannot read " + part, notPublic);
        }
    }
}
