package dev.neki.eval.type;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An array of one of the other types. Text is read only for one dimension that starts at 1. */
public final class ArrayType extends ValueType {
    private static final int MAX_DIMENSIONS = 6;

    private final ValueType element;

    ArrayType(int oid, ValueType element) {
        super(oid, element.name() + "[]");
        this.element = element;
    }

    public ValueType element() {
        return element;
    }

    @Override
    public Object decode(byte[] bytes, int offset, int length) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes, offset, length);
        int rank = word(buffer);
        if (rank < 0 || rank > MAX_DIMENSIONS || (word(buffer) & ~1) != 0) {
            throw malformed();
        }
        if (word(buffer) != element.oid()) {
            throw new EvalException("42804", "binary data has an array element type other than " + element.name());
        }
        List<ArrayValue.Dimension> dimensions = new ArrayList<>();
        long count = rank == 0 ? 0 : 1;
        for (int index = 0; index < rank; index++) {
            dimensions.add(new ArrayValue.Dimension(word(buffer), word(buffer)));
            count *= dimensions.getLast().length();
            if (count < 0 || count > Integer.MAX_VALUE) {
                throw malformed();
            }
        }
        List<@Nullable Object> elements = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            int size = word(buffer);
            if (size < -1 || size > buffer.remaining()) {
                throw malformed();
            }
            elements.add(size < 0 ? null : element.decode(bytes, buffer.position(), size));
            buffer.position(buffer.position() + Math.max(size, 0));
        }
        if (buffer.hasRemaining()) {
            throw malformed();
        }
        return new ArrayValue(elements, count == 0 ? List.of() : dimensions);
    }

    private int word(ByteBuffer buffer) {
        requireLength(Math.min(buffer.remaining(), 4), 4);
        return buffer.getInt();
    }

    @Override
    public void encode(Object value, ByteSink sink) {
        ArrayValue array = (ArrayValue) value;
        sink.putInt(array.dimensions().size());
        sink.putInt(array.elements().contains(null) ? 1 : 0);
        sink.putInt(element.oid());
        for (ArrayValue.Dimension dimension : array.dimensions()) {
            sink.putInt(dimension.length());
            sink.putInt(dimension.lowerBound());
        }
        for (Object item : array.elements()) {
            if (item == null) {
                sink.putInt(-1);
            } else {
                int mark = sink.beginLength();
                element.encode(item, sink);
                sink.endLength(mark);
            }
        }
    }

    @Override
    public Optional<Object> parse(String text, Settings settings) {
        Optional<List<@Nullable String>> items = ArrayText.split(text);
        if (items.isEmpty()) {
            return Optional.empty();
        }
        List<@Nullable Object> elements = new ArrayList<>();
        for (String item : items.get()) {
            Object value = item == null ? null : element.parse(item, settings).orElse(null);
            // Under array_nulls = off, NULL is a word, which a string can hold.
            if (value == null && (item != null || element instanceof TextType)) {
                return Optional.empty();
            }
            elements.add(value);
        }
        return Optional.of(ArrayValue.of(elements));
    }

    @Override
    public String print(Object value, Settings settings) {
        return ArrayText.print((ArrayValue) value, item -> element.print(item, settings));
    }

    @Override
    public boolean canPrint(Settings settings) {
        return element.canPrint(settings);
    }

    @Override
    public boolean canReadOutput(Settings settings) {
        return false;
    }

    @Override
    public int compare(Object left, Object right) {
        ByteSink first = new ByteSink();
        ByteSink second = new ByteSink();
        writeKey(left, first);
        writeKey(right, second);
        return Arrays.compareUnsigned(first.array(), 0, first.length(), second.array(), 0, second.length());
    }

    /** The elements decide first, with NULL above any value; then their number, and then the shape. */
    @Override
    public void writeKey(Object value, ByteSink sink) {
        ArrayValue array = (ArrayValue) value;
        for (Object item : array.elements()) {
            sink.putByte(item == null ? 2 : 1);
            if (item != null) {
                element.writeKey(item, sink);
            }
        }
        sink.putByte(0);
        sink.putByte(array.dimensions().size());
        array.dimensions().forEach(dimension -> sink.putInt(dimension.length()));
        array.dimensions().forEach(dimension -> sink.putInt(dimension.lowerBound() ^ Integer.MIN_VALUE));
    }
}
