package dev.neki.planner.sql;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Writes bound trees as SQL. Thread-safe. */
public record SqlWriter(Catalog catalog) {
    /** Writes a query or a write that yields these of the root's outputs, in this order. One may occur twice. */
    public SqlText write(Rel root, List<Column> outputs) {
        return write(root, outputs, List.of());
    }

    /** Writes the statement with the given names for its result columns. */
    public SqlText write(Rel root, List<Column> outputs, List<String> names) {
        return write(new Draft(catalog, Draft.Purpose.ROUTE), root, outputs, names);
    }

    /** Writes a query whose inputs come in pieces: each {@link Slot.InputColumn} is a {@code text[]} of the settings that hold one array each. */
    public SqlText writeStaged(Rel root, List<Column> outputs) {
        return write(new Draft(catalog, Draft.Purpose.STAGED_ROUTE), root, outputs, List.of());
    }

    private static SqlText write(Draft draft, Rel root, List<Column> outputs, List<String> names) {
        String body = new QueryPrinter(draft).statement(root, outputs, names, Scope.TOP);
        return new SqlText(draft.topCtes().clause() + body, draft.slots());
    }

    /** Writes an expression for people to read: columns by their bare names, and parameters by their own numbers. */
    public String display(Scalar scalar) {
        return new ScalarPrinter(new Draft(catalog, Draft.Purpose.DISPLAY), Scope.TOP).print(scalar);
    }

    /**
     * Tells whether an input's column of this type is sent as text. An array cannot hold arrays, would check a domain
     * on rows that an outer join has padded, is spread by {@code unnest} if it holds composites, and in binary names
     * its element type by an OID that only built-in types share between shards. Nor do shards agree on the OID in a
     * {@code regclass} and the like.
     */
    public boolean travelsAsText(SqlType type) {
        PgType definition = catalog.type(type.oid());
        return !definition.isBuiltIn()
                || !definition.binary()
                || definition.isArray()
                || definition.array() == 0
                || definition.name().startsWith("reg")
                || definition.kind() == PgType.Kind.COMPOSITE;
    }

    /** Returns the refusal for a column whose values would have to be sent to a shard, which cannot read their type. */
    public static BindException unnamedType(Column column) {
        return BindException.refusal(
                "values of \"" + column.name() + "\" have no named type, so they cannot move between shards",
                "Select its fields one by one, or cast it to a named type.");
    }
}
