package dev.neki.server.engine.batch;

import dev.neki.eval.ByteSink;
import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.server.coordinator.call.Bindings;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Builds a one-dimensional array parameter in Postgres's binary format.
 *
 * <pre>
 * int32 dimensions | int32 has nulls | int32 element type | int32 length | int32 lower bound
 * per element: int32 length or -1, bytes
 * </pre>
 */
public final class BinaryArray {
    /** The OID of {@code text[]}. */
    public static final int TEXT_ARRAY = 1009;

    private static final int HEADER_BYTES = 5 * Integer.BYTES;

    private final int elementType;
    private final ByteSink out = new ByteSink();
    private int length;

    public BinaryArray(int elementType) {
        this.elementType = elementType;
        out.reserve(HEADER_BYTES);
    }

    /** Adds a value in the binary format of the element type, or NULL. */
    public void add(byte @Nullable [] value) {
        nextElement().putInt(value == null ? -1 : value.length);
        if (value != null) {
            out.put(value);
        }
    }

    /** Adds a field of a row, which must be in the binary format of the element type. */
    public void add(Row row, int field) {
        nextElement().put(row.bytes(), row.position(field), Integer.BYTES + Math.max(0, row.length(field)));
    }

    /** Counts one more element, and returns where the caller must write its length word and bytes. */
    public ByteSink nextElement() {
        length++;
        return out;
    }

    /** Returns the size of the elements so far, with their length words. */
    public int bytes() {
        return out.length() - HEADER_BYTES;
    }

    /** Returns a copy of the array as a parameter of this array type. */
    public Bindings.Parameter toParameter(int arrayType) {
        // Postgres finds the NULLs itself, so the flag for them can stay 0.
        ByteBuffer.wrap(out.array())
                .putInt(1)
                .putInt(0)
                .putInt(elementType)
                .putInt(length)
                .putInt(1);
        return new Bindings.Parameter(arrayType, Format.BINARY, out.toArray());
    }
}
