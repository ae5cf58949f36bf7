package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The values that the router sends to a shard for each row of a write. The source query computes them, and the shard's
 * statement receives one array for each.
 *
 * <pre>
 * source:   SELECT order_id + 1, line FROM items
 * shard:    INSERT INTO items SELECT * FROM unnest($1, $2)
 * </pre>
 *
 * A value's field number is the same in the source's rows and in the {@link Rel.Input} that the statement reads.
 */
final class BatchValues {
    private final WriteContext context;
    private final int inputId;
    private final SharedRows sharedRows;
    private final List<Assignment> sent = new ArrayList<>();
    private final List<Column> received = new ArrayList<>();
    private final Map<Scalar, Integer> fields = new HashMap<>();

    BatchValues(WriteContext context) {
        this.context = context;
        this.inputId = context.ids().next();
        this.sharedRows = new SharedRows(context);
    }

    /** Returns the subqueries that the source runs before it computes the values. */
    SharedRows sharedRows() {
        return sharedRows;
    }

    /** Adds a value, unless it is there already and not volatile, and returns its field. */
    int field(Scalar value) {
        Integer known = Scalars.isVolatile(value) ? null : fields.get(value);
        return known != null ? known : append(value);
    }

    /** Returns the field of a value, with or without its domain, or -1. */
    int find(Scalar value) {
        return fields.getOrDefault(value, fields.getOrDefault(context.withoutDomain(value), -1));
    }

    /** Adds a value in the next field. */
    int append(Scalar value) {
        String name = value instanceof Column column ? column.name() : "value";
        sent.add(context.ids().assign(name, context.toWire(value)));
        received.add(context.ids().column(name, value.type()));
        fields.putIfAbsent(value, sent.size() - 1);
        return sent.size() - 1;
    }

    /** Adds a value, and returns the column by which the shard's statement reads it. */
    Column send(Scalar value) {
        return received(field(value));
    }

    Column received(int field) {
        return received.get(field);
    }

    /**
     * Rewrites an expression for the shard's statement: each column that is not among {@code own}, which that statement
     * reads itself, is sent with the batch.
     */
    Scalar localize(Scalar value, Set<Column> own) {
        Map<Column, Column> replacements = new HashMap<>();
        for (Column column : Trees.freeColumns(value)) {
            if (!own.contains(column)) {
                replacements.put(column, send(column));
            }
        }
        return Trees.substitute(value, replacements);
    }

    /** Returns the values that have been added so far, as the shard's statement reads them. */
    Rel.Input input() {
        return new Rel.Input(inputId, List.copyOf(received));
    }

    /** Returns the query that computes all the values over these rows. */
    Rel.Project source(Rel rows) {
        return new Rel.Project(sharedRows.addTo(rows), List.copyOf(sent));
    }
}
