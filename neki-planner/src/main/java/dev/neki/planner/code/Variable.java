package dev.neki.planner.code;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import java.util.LinkedHashMap;
import java.util.Map;

/** A variable of stored code. A row has a column for each field, so that each field's values can be followed. */
final class Variable {
    private final int number;
    private final Column whole;
    private final Map<String, Column> fields = new LinkedHashMap<>();

    /** Takes the variable's place among all of the code's, which is the same each time that the code is bound. */
    Variable(int number, Column whole) {
        this.number = number;
        this.whole = whole;
    }

    int number() {
        return number;
    }

    Column whole() {
        return whole;
    }

    /** Returns the fields of a composite type, or those that a {@code record} has been given so far. */
    Map<String, Column> fields() {
        return fields;
    }

    boolean isRecord() {
        return whole.type().oid() == Oid.RECORD;
    }

    /** Whether a name may follow its own. A polymorphic variable may be a row. */
    boolean mayBeRow() {
        return isRecord() || !fields.isEmpty() || !whole.type().isInferred();
    }
}
