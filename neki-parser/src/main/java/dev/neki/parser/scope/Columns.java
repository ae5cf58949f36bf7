package dev.neki.parser.scope;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.TableRef;
import java.util.ArrayList;
import java.util.List;

/** The part of a column reference that names its table. */
final class Columns {
    private Columns() {}

    /** Returns {@code [s, t]} for {@code s.t.c} and for {@code s.t.*}. */
    static List<String> qualifier(ColumnRef column) {
        return column.star()
                ? column.names()
                : column.names().subList(0, column.names().size() - 1);
    }

    static ColumnRef qualified(ColumnRef column, List<String> qualifier) {
        List<String> names = new ArrayList<>(qualifier);
        if (!column.star()) {
            names.add(column.names().getLast());
        }
        return new ColumnRef(names, column.star(), column.position());
    }

    /** Tells whether {@code s.t.c} can be written {@code t.c}, because all that goes by that name here is the same relation. */
    static boolean needsNoSchema(ColumnRef column, Scope scope) {
        List<Scope.RangeVariable> named = scope.variables(qualifier(column).getLast());
        TableRef nearest = named.getFirst().unaliasedRelation();
        return nearest != null && named.stream().allMatch(other -> nearest.equals(other.unaliasedRelation()));
    }

    static ColumnRef withoutSchema(ColumnRef column) {
        return qualified(column, List.of(qualifier(column).getLast()));
    }
}
