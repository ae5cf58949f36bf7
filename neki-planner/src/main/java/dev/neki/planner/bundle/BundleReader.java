package dev.neki.planner.bundle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads records from a resource. A new JVM does this several times faster than it maps the same records from JSON, and every
 * use of a catalog waits for it.
 *
 * <pre>
 * gzip( count | count 32-bit numbers | the text of all strings, in UTF-8 )
 * </pre>
 *
 * The numbers describe a sequence of distinct values, each with a {@link Tag}. A value refers to its parts by their places in that
 * sequence, and the last is the root.
 */
public final class BundleReader {
    private static final Tag[] TAGS = Tag.values();

    private final int[] numbers;
    private final String text;
    private final UnaryOperator<String> strings;
    private final @Nullable Object[] values;
    private int nextNumber;
    private int nextCharacter;

    private BundleReader(byte[] bytes, UnaryOperator<String> strings) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        numbers = new int[buffer.getInt()];
        buffer.asIntBuffer().get(numbers);
        int start = (1 + numbers.length) * Integer.BYTES;
        text = new String(bytes, start, bytes.length - start, UTF_8);
        values = new Object[numbers.length];
        this.strings = strings;
    }

    /**
     * Reads the resource that lies beside the class of its root.
     *
     * @param strings gives the string to use in place of each that is stored
     */
    public static <T> T read(Class<T> root, String resource, UnaryOperator<String> strings) {
        try (InputStream bytes = new GZIPInputStream(Objects.requireNonNull(root.getResourceAsStream(resource)))) {
            return root.cast(new BundleReader(bytes.readAllBytes(), strings).root());
        } catch (IOException | ReflectiveOperationException failure) {
            throw new IllegalStateException("cannot read " + resource, failure);
        }
    }

    private Object root() throws ReflectiveOperationException {
        int count = 0;
        while (nextNumber < numbers.length) {
            values[count++] = value();
        }
        return Objects.requireNonNull(values[count - 1]);
    }

    private @Nullable Object value() throws ReflectiveOperationException {
        return switch (TAGS[number()]) {
            case NULL -> null;
            case BOOLEAN -> number() != 0;
            case CHARACTER -> (char) number();
            case INTEGER -> number();
            case STRING -> string(number());
            case CLASS -> {
                Class<?> type = Class.forName((String) part());
                List<?> components = (List<?>) part();
                yield type.isRecord() ? new Layout(type, components) : type;
            }
            case ENUM -> ((Class<?>) part()).getField((String) part()).get(null);
            case LIST -> list(number());
            case RECORD -> record((Layout) part());
        };
    }

    private String string(int length) {
        nextCharacter += length;
        return strings.apply(text.substring(nextCharacter - length, nextCharacter));
    }

    private List<Object> list(int size) {
        Object[] elements = new Object[size];
        for (int index = 0; index < size; index++) {
            elements[index] = part();
        }
        return List.of(elements);
    }

    private Object record(Layout layout) throws ReflectiveOperationException {
        @Nullable Object[] arguments = layout.defaults.clone();
        for (int position : layout.positions) {
            arguments[position] = values[numbers[nextNumber++]];
        }
        return layout.constructor.newInstance(arguments);
    }

    private Object part() {
        return Objects.requireNonNull(values[number()]);
    }

    private int number() {
        return numbers[nextNumber++];
    }

    /** How a record is made from what is stored. A component that is newer than the bundle is null, 0, false or empty. */
    private static final class Layout {
        final Constructor<?> constructor;
        final @Nullable Object[] defaults;

        /** The position of each stored component among the constructor's parameters. */
        final int[] positions;

        Layout(Class<?> type, List<?> stored) throws ReflectiveOperationException {
            RecordComponent[] components = type.getRecordComponents();
            Class<?>[] types = new Class<?>[components.length];
            defaults = new Object[components.length];
            positions = new int[stored.size()];
            int found = 0;
            for (int index = 0; index < components.length; index++) {
                types[index] = components[index].getType();
                defaults[index] =
                        types[index] == List.class ? List.of() : Array.get(Array.newInstance(types[index], 1), 0);
                int place = stored.indexOf(components[index].getName());
                if (place >= 0) {
                    positions[place] = index;
                    found++;
                }
            }
            if (found < stored.size()) {
                throw new NoSuchFieldException(type + " lacks one of " + stored + "; write the bundle anew");
            }
            constructor = type.getConstructor(types);
        }
    }
}
