package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.TRUE;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The present row of each item of a FROM clause, and of those around it.
 *
 * @param certain whether this combination of rows is sure to exist, once
 */
record RowScope(@Nullable RowScope outer, List<Item> items, boolean certain) {
    static final RowScope NONE = new RowScope(null, List.of(), true);

    /** An item of FROM, by the name that it goes by. */
    record Item(String alias, List<String> columns, TableRow row) {}

    /** Returns the scope with another row for the item at a place. */
    RowScope with(int place, TableRow row) {
        List<Item> changed = new ArrayList<>(items);
        changed.set(place, new Item(items.get(place).alias(), items.get(place).columns(), row));
        return new RowScope(outer, changed, certain && row.certain());
    }

    /** Returns the scope as it is after a filter that it may pass. */
    RowScope given(Value condition) {
        return condition.equals(TRUE) ? this : new RowScope(outer, items, false);
    }

    /** Finds a column, by its name alone or with that of its table. */
    Optional<Value> find(List<String> names) {
        for (Item item : items) {
            if ((names.size() == 1 || names.get(names.size() - 2).equals(item.alias()))
                    && item.columns().contains(names.getLast())) {
                return Optional.of(item.row().get(names.getLast()));
            }
        }
        return outer == null ? Optional.empty() : outer.find(names);
    }
}
