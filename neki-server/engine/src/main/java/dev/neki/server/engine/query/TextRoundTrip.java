package dev.neki.server.engine.query;

import dev.neki.eval.Settings;
import dev.neki.eval.type.Oid;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.Set;
import java.util.function.Predicate;

/** Checks that values which travel between shards as text arrive unchanged under the client's settings. */
public final class TextRoundTrip {
    private static final Set<String> READ_AS_PRINTED =
            Set.of("Postgres, MDY", "Postgres, DMY", "SQL, MDY", "SQL, DMY", "German, DMY");

    private static final Set<String> UTC = Set.of("UTC", "Etc/UTC", "GMT", "Etc/GMT");

    private TextRoundTrip() {}

    /** Refuses the statement unless values of the type read back from their text as they were. */
    public static void require(int type, ExecutionContext context) {
        requireReadable(type, context);
        require(type, context.evaluation().settings(), context.schema().catalog());
    }

    /** Does the same for values that the router prints itself, so that only the settings for reading them count. */
    static void requireReadable(int type, ExecutionContext context) {
        Catalog catalog = context.schema().catalog();
        if (context.setting("array_nulls").equals("off")
                && catalog.findType(type).isPresent()
                && hasArray(catalog, type)) {
            throw refusal("array_nulls is off", "SET array_nulls = on.");
        }
        if (context.setting("xmloption").equals("document")
                && holds(catalog, type, member -> member.name().equals("xml"))) {
            throw refusal("xmloption is document", "SET xmloption = content.");
        }
    }

    /** Does the same under these settings. */
    public static void require(int type, Settings settings, Catalog catalog) {
        if (settings.extraFloatDigits() <= 0
                && holds(
                        catalog,
                        type,
                        member ->
                                member.category() == 'G' || member.oid() == Oid.FLOAT4 || member.oid() == Oid.FLOAT8)) {
            throw refusal("extra_float_digits is below 1", "SET extra_float_digits = 1.");
        }
        // Other styles print a zone's abbreviation, which may read back as another zone's.
        if (!settings.isoDates()
                && !UTC.contains(settings.timeZone())
                && holds(catalog, type, member -> member.oid() == Oid.TIMESTAMPTZ)) {
            throw refusal("DateStyle is not ISO", "SET DateStyle = ISO.");
        }
        if (!settings.isoDates()
                && !READ_AS_PRINTED.contains(settings.dateStyle())
                && holds(
                        catalog,
                        type,
                        member -> member.oid() == Oid.DATE
                                || member.oid() == Oid.TIMESTAMP
                                || member.oid() == Oid.TIMESTAMPTZ)) {
            throw refusal(
                    "DateStyle prints days and months in another order than it reads them", "SET DateStyle = ISO.");
        }
    }

    private static boolean hasArray(Catalog catalog, int oid) {
        PgType type = catalog.baseType(oid);
        return type.isArray()
                || (type.kind() == PgType.Kind.COMPOSITE
                        && catalog.relation(type.relation()).columns().stream()
                                .anyMatch(column -> hasArray(catalog, column.type())));
    }

    /** Tells whether a type is, or may contain, one that passes the test. */
    public static boolean holds(Catalog catalog, int oid, Predicate<PgType> test) {
        if (catalog.findType(oid).isEmpty()) {
            return true;
        }
        PgType type = catalog.baseType(oid);
        if (type.isArray()) {
            return holds(catalog, type.element(), test);
        }
        return switch (type.kind()) {
            case PSEUDO -> !type.name().equals("void");
            case RANGE -> holds(catalog, type.subtype(), test);
            case MULTIRANGE -> holds(catalog, type.range(), test);
            case COMPOSITE ->
                catalog.relation(type.relation()).columns().stream()
                        .anyMatch(column -> holds(catalog, column.type(), test));
            case BASE, DOMAIN, ENUM -> test.test(type);
        };
    }

    private static PostgresException refusal(String cause, String hint) {
        return PostgresException.unsupported(
                "this statement moves values through the router as text, which would change them while " + cause, hint);
    }
}
