package dev.neki.planner.bound;

import dev.neki.eval.type.Oid;

/**
 * The type of a value.
 *
 * @param oid the type's OID in the catalog, or 0 where the binder could not infer it
 * @param modifier Postgres's typmod, or -1
 * @param collation the collation's OID, or 0 if the type has none or two implicit ones conflict
 */
public record SqlType(int oid, int modifier, int collation) {
    /** The OID of the database's default collation. */
    public static final int DEFAULT_COLLATION = 100;

    /** Stands where the binder cannot tell the type. Such a value must stay on Postgres. */
    public static final SqlType UNINFERRED = of(0);

    /** Postgres's own {@code unknown}: a string literal or NULL that nothing has given a type. */
    public static final SqlType LITERAL = of(Oid.UNKNOWN);

    public static final SqlType BOOLEAN = of(Oid.BOOL);
    public static final SqlType BIGINT = of(Oid.INT8);
    public static final SqlType INTEGER = of(Oid.INT4);
    public static final SqlType NUMERIC = of(Oid.NUMERIC);
    public static final SqlType DOUBLE = of(Oid.FLOAT8);
    public static final SqlType RECORD = of(Oid.RECORD);
    public static final SqlType TEXT = new SqlType(Oid.TEXT, -1, DEFAULT_COLLATION);

    /** Returns the type with no modifier and no collation. */
    public static SqlType of(int oid) {
        return new SqlType(oid, -1, 0);
    }

    public boolean isInferred() {
        return oid != 0;
    }

    public SqlType withModifier(int newModifier) {
        return new SqlType(oid, newModifier, collation);
    }

    public SqlType withCollation(int newCollation) {
        return new SqlType(oid, modifier, newCollation);
    }
}
