package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes the catalog's rows for a type that a script defines, which has these OIDs for itself and its array. */
record DraftTypes(int oid, int array, String schema, String name) {
    private static final int VARYING = -1;

    PgType enumeration(List<String> labels) {
        return plain(PgType.Kind.ENUM, 'E', Integer.BYTES, 0, 0, 0, labels);
    }

    PgType composite(int relation) {
        return plain(PgType.Kind.COMPOSITE, 'C', VARYING, 0, 0, relation, List.of());
    }

    static PgType arrayOf(PgType element) {
        return new DraftTypes(element.array(), 0, element.schema(), "_" + element.name())
                .plain(PgType.Kind.BASE, 'A', VARYING, element.oid(), element.collation(), 0, List.of());
    }

    PgType domain(PgType base, SqlType over, boolean notNull, @Nullable String defaultSql, List<String> checks) {
        return new PgType(
                oid,
                schema,
                name,
                PgType.Kind.DOMAIN,
                base.category(),
                false,
                base.length(),
                ',',
                0,
                array,
                base.oid(),
                over.modifier(),
                notNull,
                defaultSql,
                checks,
                over.collation(),
                0,
                0,
                0,
                0,
                List.of(),
                base.binary(),
                List.of(),
                false);
    }

    private PgType plain(
            PgType.Kind kind,
            char category,
            int length,
            int element,
            int collation,
            int relation,
            List<String> labels) {
        return new PgType(
                oid, schema, name, kind, category, false, length, ',', element, array, 0, -1, false, null, List.of(),
                collation, relation, 0, 0, 0, labels, true, List.of(), false);
    }
}
