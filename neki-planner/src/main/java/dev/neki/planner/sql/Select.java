package dev.neki.planner.sql;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One SELECT that is being filled in. Its expressions are over the columns of its FROM clause. */
final class Select {
    /** Bounds the growth of SQL when projections are folded into each other. */
    private static final int MAX_REPEATED_NODES = 48;

    /** The last clause that has been filled in, in the order of evaluation. */
    enum Stage {
        WHERE,
        GROUPED,
        WINDOWED,
        EXPANDED,
        DISTINCT,
        ORDERED,
        LOCKED,
        LIMITED,
        COMPOUND
    }

    final Scope outer;
    final Map<Column, String> references = new HashMap<>();
    final Map<Integer, String> scanAliases = new HashMap<>();
    final List<Scalar> where = new ArrayList<>();
    final List<Scalar> having = new ArrayList<>();
    final List<String> locks = new ArrayList<>();

    /** Outputs that the select list must have exactly once: volatile, set-returning, or under DISTINCT. */
    final Set<Column> pinned = new LinkedHashSet<>();

    Map<Column, Scalar> values = new LinkedHashMap<>();
    WithClause ctes = new WithClause();
    Stage stage = Stage.WHERE;
    String from = "";
    boolean joined;
    boolean distinct;
    List<Scalar> distinctOn = List.of();
    List<SortKey> order = List.of();

    /** The grouping sets; one for a plain GROUP BY, and none if the rows are not grouped. */
    List<List<Scalar>> groups = List.of();

    Rel.@Nullable Limit limit;

    /** The text of a set operation, which stands for the whole of this. */
    String compound = "";

    Select(Scope outer) {
        this.outer = outer;
    }

    Scope scope() {
        return outer.nested(references);
    }

    /** Adds a column of the FROM clause as an output. */
    void expose(Column column, String reference) {
        references.put(column, reference);
        values.put(column, column);
    }

    boolean isPast(Stage other) {
        return stage.compareTo(other) > 0;
    }

    /** Tells whether this is no more than a FROM and a WHERE, and so can become part of a join. */
    boolean isJoinable() {
        return stage == Stage.WHERE && pinned.isEmpty() && ctes.isEmpty() && !from.isEmpty();
    }

    boolean isLocalColumn(Scalar value) {
        return value instanceof Column column && references.containsKey(column);
    }

    /** Returns an expression over this one's outputs as one over its FROM clause. */
    Scalar inline(Scalar scalar) {
        return Trees.substitute(scalar, values);
    }

    /** Tells whether {@link #inline} keeps the meaning of the expression. */
    boolean canInline(Scalar scalar) {
        // Inside a subquery an aggregate would belong to that subquery, and a group key would not be recognised.
        boolean nested = Scalars.any(scalar, Select::isWrittenAsSubquery);
        for (Column column : Trees.freeColumns(scalar)) {
            Scalar value = values.getOrDefault(column, column);
            if (!(value instanceof Column) && (nested || !isRepeatable(value))) {
                return false;
            }
        }
        return true;
    }

    /** Tells whether a value may be written wherever its column is used. A COLLATE is explicit only where it stands. */
    static boolean isRepeatable(Scalar value) {
        int[] nodes = {0};
        return !Scalars.any(
                        value,
                        node -> ++nodes[0] > MAX_REPEATED_NODES
                                || isWrittenAsSubquery(node)
                                || node instanceof Scalar.Collate)
                && !isPinned(value);
    }

    static boolean isPinned(Scalar value) {
        return Scalars.isVolatile(value) || Scalars.returnsSet(value);
    }

    private static boolean isWrittenAsSubquery(Scalar node) {
        return node instanceof Subquery
                || (node instanceof Scalar.Opaque syntax
                        && syntax.template().fragments().getFirst().startsWith("(SELECT "))
                || (node instanceof Scalar.Row row && !row.names().isEmpty());
    }
}
