package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Volatility;
import java.util.Set;
import java.util.regex.Pattern;

/** Recognizes the expressions that turn the name of a table, a type or a role into its OID, or back. Shards disagree on those. */
public final class OidConversions {
    /** {@code regclass} and the like, which are numbers inside and names in text. */
    private static final Set<Integer> NAMED = Set.of(24, 2202, 2203, 2204, 2205, 2206, 4089, 4096, 4191);

    private static final Set<Integer> NUMBERS = Set.of(Oid.OID, Oid.INT2, Oid.INT4, Oid.INT8);

    /** A number that is no part of a name. The OIDs of users' objects have five digits or more. */
    private static final Pattern USER_OID = Pattern.compile("\\b[0-9]{5,}\\b");

    /** These hash or send the OID of an enum's label or of a type. */
    private static final Set<String> SHOW_OIDS = Set.of(
            "hashenum",
            "hashenumextended",
            "hash_array",
            "hash_array_extended",
            "hash_record",
            "hash_record_extended",
            "array_send",
            "record_send");

    private OidConversions() {}

    /** Whether a value is the {@code tableoid} of a row. */
    public static boolean isTableOid(Scalar scalar) {
        return scalar instanceof Column column
                && column.name().equals("tableoid")
                && column.type().oid() == Oid.OID;
    }

    /** Whether a node itself is such a conversion. The input functions of the named types take digits, so any text that is not known counts. */
    public static boolean isConversion(Scalar node, Catalog catalog) {
        return switch (node) {
            case Scalar.Constant constant -> isNamed(constant.type().oid(), catalog) && mayHoldOid(constant);
            case Scalar.Parameter parameter -> isNamed(parameter.type().oid(), catalog);
            case Scalar.Cast cast -> castConverts(cast, catalog);
            case Scalar.Call call -> call.function().isBuiltIn() && (showsOids(call) || looksUpOid(call));
            default -> false;
        };
    }

    private static boolean castConverts(Scalar.Cast cast, Catalog catalog) {
        Scalar value = cast.value();
        if (isNamed(value.type().oid(), catalog)) {
            return NUMBERS.contains(elementOf(cast.type().oid(), catalog));
        }
        // The cast from text to regclass is a function of its own, which takes only names.
        boolean takesOnlyNames = cast.type().oid() == Oid.REGCLASS
                && cast.function() != null
                && !NUMBERS.contains(elementOf(value.type().oid(), catalog));
        return isNamed(cast.type().oid(), catalog) && !takesOnlyNames && !isTableOid(value) && mayHoldOid(value);
    }

    private static boolean showsOids(Scalar.Call call) {
        return SHOW_OIDS.contains(call.function().name())
                && call.arguments().stream()
                        .map(argument -> argument.type().oid())
                        .anyMatch(type -> type == Oid.RECORD || !Catalog.isBuiltInOid(type));
    }

    /** Whether a built-in searches the catalog for a number, as {@code format_type} does, and {@code to_regclass} for digits. */
    private static boolean looksUpOid(Scalar.Call call) {
        boolean readsDigits = call.function().name().startsWith("to_reg");
        return call.function().volatility() != Volatility.IMMUTABLE
                && call.arguments().stream()
                        .anyMatch(
                                argument -> (readsDigits || argument.type().oid() == Oid.OID) && mayHoldOid(argument));
    }

    /** Whether a value may be, or spell, the OID of a user's object. */
    private static boolean mayHoldOid(Scalar value) {
        return !(value instanceof Scalar.Constant constant)
                || (constant.text() != null && USER_OID.matcher(constant.text()).find());
    }

    /** Whether a type is {@code regclass} or one of its kin, or an array or a domain of them. */
    public static boolean isNamed(int type, Catalog catalog) {
        return NAMED.contains(elementOf(type, catalog));
    }

    /** Returns a type, looking through domains and arrays. */
    private static int elementOf(int oid, Catalog catalog) {
        if (catalog.findType(oid).isEmpty()) {
            return oid;
        }
        PgType type = catalog.baseType(oid);
        return type.isArray() ? catalog.baseType(type.element()).oid() : type.oid();
    }
}
