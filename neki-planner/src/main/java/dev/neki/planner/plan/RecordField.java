package dev.neki.planner.plan;

import java.util.List;

/**
 * A field of an anonymous record. The record's text tells neither its name nor its type.
 *
 * @param collation 0 if its type has none
 * @param fields its own, if it is an anonymous record whose fields are known
 */
public record RecordField(String name, int type, int modifier, int collation, List<RecordField> fields) {
    public RecordField {
        fields = List.copyOf(fields);
    }
}
