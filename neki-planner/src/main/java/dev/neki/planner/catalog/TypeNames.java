package dev.neki.planner.catalog;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import java.util.HashMap;
import java.util.Map;

/** Writes types and collations so that they mean the same under any search path. Not thread-safe. */
public final class TypeNames {
    private final Catalog catalog;
    private final Map<Integer, String> names = new HashMap<>();

    public TypeNames(Catalog catalog) {
        this.catalog = catalog;
    }

    /** Returns the type with no modifier, as a cast names it. */
    public String name(int type) {
        return name(type, -1);
    }

    /** Returns a column's type with its modifier. */
    public String name(Attribute column) {
        return name(column.type(), column.typmod());
    }

    /** Returns the type with its modifier, which is Postgres's typmod, or -1 for none. */
    public String name(int type, int modifier) {
        PgType definition = catalog.type(type);
        if (definition.isArray() && catalog.type(definition.element()).array() == type) {
            return name(definition.element(), modifier) + "[]";
        }
        return names.computeIfAbsent(type, oid -> bareName(definition)) + TypeModifiers.print(type, modifier);
    }

    /** Returns the collation as COLLATE names it. */
    public String collation(int oid) {
        PgCollation collation = catalog.collation(oid);
        return oid == PgCollation.DEFAULT
                ? qualified(PgSchema.CATALOG, "default")
                : qualified(collation.schema(), collation.name());
    }

    /** Returns {@code schema.name}, with quotes where they are needed. */
    public static String qualified(String schema, String name) {
        return Quoting.identifier(schema) + "." + Quoting.identifier(name);
    }

    private String bareName(PgType type) {
        return switch (type.oid()) {
            case Oid.BOOL -> "boolean";
            case Oid.INT2 -> "smallint";
            case Oid.INT4 -> "integer";
            case Oid.INT8 -> "bigint";
            case Oid.FLOAT4 -> "real";
            case Oid.FLOAT8 -> "double precision";
            case Oid.NUMERIC, Oid.VARCHAR, Oid.TIME, Oid.TIMESTAMP, Oid.INTERVAL -> type.name();
            default -> isUnrivalled(type) ? Quoting.identifier(type.name()) : qualified(type.schema(), type.name());
        };
    }

    private boolean isUnrivalled(PgType type) {
        return type.schema().equals(PgSchema.CATALOG) && !catalog.hasUserType(type.name());
    }
}
