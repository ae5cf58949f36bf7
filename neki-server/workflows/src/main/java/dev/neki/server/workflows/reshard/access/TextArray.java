package dev.neki.server.workflows.reshard.access;

import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import dev.neki.server.coordinator.call.Bindings;
import java.util.stream.IntStream;

/** Collects the elements of a {@code text[]} parameter, in binary. */
public final class TextArray {
    private static final int TEXT_ARRAY = 1009;

    private final ByteSink elements = new ByteSink();
    private int count;

    public void add(byte[] element) {
        elements.putInt(element.length);
        elements.put(element);
        count++;
    }

    public int bytes() {
        return elements.length();
    }

    Bindings.Parameter toParameter() {
        ByteSink array = new ByteSink(elements.length() + 5 * Integer.BYTES);
        // One dimension, no nulls, the element type, the length and the lower bound.
        IntStream.of(1, 0, Oid.TEXT, count, 1).forEach(array::putInt);
        array.put(elements.array(), 0, elements.length());
        return new Bindings.Parameter(TEXT_ARRAY, Format.BINARY, array.toArray());
    }
}
