package dev.neki.topology;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the tables' {@code colocated_foreign_keys}, each as its referring columns. */
final class ColocatedKeyReader {
    static final String FIELD = "colocated_foreign_keys";

    private ColocatedKeyReader() {}

    static Map<TableName, List<List<String>>> read(JsonPlace root) {
        Map<TableName, List<List<String>>> found = new HashMap<>();
        root.field("databases")
                .members()
                .forEach((database, inDatabase) -> inDatabase
                        .field("schemas")
                        .members()
                        .forEach((schema, inSchema) -> inSchema.field("tables")
                                .members()
                                .forEach((table, declared) -> {
                                    List<List<String>> keys = declared.field(FIELD).elements().stream()
                                            .map(ColocatedKeyReader::columns)
                                            .toList();
                                    if (!keys.isEmpty()) {
                                        found.put(new TableName(database, schema, table), keys);
                                    }
                                })));
        return found;
    }

    private static List<String> columns(JsonPlace entry) {
        JsonPlace columns = entry.withFields("columns").field("columns");
        List<String> names = columns.elements().stream().map(JsonPlace::text).toList();
        if (names.isEmpty()) {
            throw columns.invalid("a foreign key needs at least one column");
        }
        return names;
    }
}
