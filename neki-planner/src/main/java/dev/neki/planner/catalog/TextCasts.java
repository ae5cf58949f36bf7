package dev.neki.planner.catalog;

import dev.neki.eval.type.Oid;
import java.util.List;

/**
 * Converts between a type and text without a cast. The router means the type's input and output functions, and the owner of an
 * enum, a composite type or a range may have put any function in their place with CREATE CAST.
 */
public record TextCasts(Catalog catalog) {
    /** The SQL before and after a value that gives its output function's text, or NULL for NULL. */
    public static final List<String> PRINT = List.of(
            "(SELECT pg_catalog.format('%s', v) COLLATE pg_catalog.\"default\" FROM (VALUES (",
            ")) AS __neki_printed (v) WHERE pg_catalog.num_nulls(v) OPERATOR(pg_catalog.=) 0)");

    /** Whether a cast from text to this type may be a user's. */
    public boolean hasOwnFromText(int oid) {
        PgType type = catalog.baseType(oid);
        return isUsers(type) && catalog.cast(Oid.TEXT, type.oid()).isPresent();
    }

    /** Whether a cast from this type to text may be a user's. */
    public boolean hasOwnToText(int oid) {
        PgType type = catalog.baseType(oid);
        return isUsers(type) && catalog.cast(type.oid(), Oid.TEXT).isPresent();
    }

    /** Returns the SQL before and after a text that gives it to the input function of the type with this name. */
    public static List<String> parse(String typeName) {
        return List.of(
                "(SELECT v FROM pg_catalog.jsonb_to_record(pg_catalog.jsonb_build_object('v', ",
                ")) AS __neki_parsed (v " + typeName + "))");
    }

    /** Returns that SQL around a text. */
    public static String parse(String textSql, String typeName) {
        return String.join(textSql, parse(typeName));
    }

    /** Only a superuser can make a base type, and its casts come with it. */
    private static boolean isUsers(PgType type) {
        return !type.isBuiltIn() && (type.kind() != PgType.Kind.BASE || type.isArray());
    }
}
