package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Volatility;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Has the source of a write run each {@linkplain Subquery.SharedRow volatile subquery that sets several columns} once for a row.
 *
 * <pre>
 * SET (a, b) = (SELECT x, y FROM q)    =&gt;    source:   shared = (SELECT ARRAY[x::text, y::text] FROM q)
 *                                            values:   a = shared[1]::a's type, b = shared[2]::b's type
 * </pre>
 *
 * The values travel as text, since an anonymous record cannot move between shards.
 */
final class SharedRows {
    private final WriteContext context;
    private final Map<Integer, Assignment> rows = new LinkedHashMap<>();

    SharedRows(WriteContext context) {
        this.context = context;
    }

    /**
     * Returns a new value with an element of a shared row in place of such a subquery.
     *
     * @param guard wraps the subquery, so that it runs only for the rows that get the value
     */
    Scalar replace(Scalar value, UnaryOperator<Scalar> guard) {
        if (!(value instanceof Subquery.Single single) || single.shared() == null) {
            return value.map(child -> replace(child, guard));
        }
        Subquery.SharedRow shared = single.shared();
        Assignment row = rows.computeIfAbsent(
                shared.id(), id -> context.ids().assign("shared", guard.apply(asArray(single.query(), shared))));
        Template element = Template.builder()
                .text("(")
                .operand(row.column())
                .text(")[" + (shared.columns().indexOf(single.column()) + 1) + "]")
                .build();
        return context.fromWire(new Scalar.Opaque(element, SqlType.TEXT, Volatility.IMMUTABLE), single.type());
    }

    /** Returns the source's rows with the shared rows that the values read. */
    Rel addTo(Rel source) {
        return rows.isEmpty() ? source : Rel.Project.adding(source, List.copyOf(rows.values()));
    }

    private Subquery asArray(Rel query, Subquery.SharedRow shared) {
        List<Scalar> texts = shared.columns().stream().map(this::asText).toList();
        SqlType type =
                SqlType.of(context.catalog().type(SqlType.TEXT.oid()).array()).withCollation(SqlType.DEFAULT_COLLATION);
        Assignment array = context.ids().assign("shared", new Scalar.ArrayOf(texts, type));
        return new Subquery.Single(new Rel.Project(query, List.of(array)), array.column());
    }

    /** A cast would drop the spaces at the end of a {@code char}. */
    private Scalar asText(Column column) {
        context.sentAsText().add(column.type().oid());
        return WriteContext.printed(column);
    }
}
