package dev.neki.eval.expression;

import dev.neki.eval.ByteSink;
import dev.neki.eval.memory.Arena;
import dev.neki.eval.memory.KeyTable;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.ValueType;
import org.jspecify.annotations.Nullable;

/** The elements of an array, hashed, so that testing a row against a long IN list costs no more than against a short one. */
final class ValueSet {
    private final KeyTable elements = new KeyTable(new Arena());
    private final ByteSink key = new ByteSink();
    private final ValueType tested;
    private final boolean hasNull;

    /** Takes the elements' type and that of the values to be tested, which are of one family. */
    ValueSet(ArrayValue array, ValueType element, ValueType tested) {
        this.tested = tested;
        this.hasNull = array.elements().contains(null);
        for (Object value : array.elements()) {
            if (value != null && elements.find(keyOf(value, element)) == Arena.NONE) {
                elements.add(key, 0);
            }
        }
    }

    /** Returns {@code value = ANY (array)} for an array that is not empty; null if that is unknown. */
    @Nullable
    Boolean contains(@Nullable Object value) {
        if (value != null && elements.find(keyOf(value, tested)) != Arena.NONE) {
            return true;
        }
        return (value == null || hasNull) ? null : false;
    }

    private ByteSink keyOf(Object value, ValueType type) {
        key.truncate(0);
        type.writeKey(value, key);
        return key;
    }
}
