package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.SqlType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows that a stage has kept, for later stages to read.
 *
 * @param wireTypes the type of each field, which is text for a value that cannot travel in binary
 */
record StageResult(int stage, List<SqlType> wireTypes) {
    static StageResult of(int stage, List<Column> fields) {
        return new StageResult(stage, fields.stream().map(Column::type).toList());
    }

    /** Returns a relation that gives the rows under these columns, one for each field. */
    Rel read(WriteContext context, List<Column> outputs) {
        List<Column> fields = new ArrayList<>();
        Map<Column, Assignment> restored = new LinkedHashMap<>();
        for (int index = 0; index < outputs.size(); index++) {
            Column output = outputs.get(index);
            fields.add(context.ids().column(output.name(), wireTypes.get(index)));
            restored.putIfAbsent(output, new Assignment(output, context.fromWire(fields.getLast(), output.type())));
        }
        return new Rel.Project(new Rel.Input(stage, fields), List.copyOf(restored.values()));
    }
}
