package dev.neki.planner.route;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.Expressions;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Recognizes expressions that depend on how one shard numbers its tables, types and roles. */
public final class ShardOids {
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

    private ShardOids() {}

    public static boolean isTableOid(Scalar scalar) {
        return scalar instanceof Column column
                && column.name().equals("tableoid")
                && column.type().oid() == Oid.OID;
    }

    /** Returns the OID that clients know, given a shard's own for a table or for one of its partitions or children. */
    public static Scalar translated(Column tableOid, Relation table, Catalog catalog) {
        Expressions build = new Expressions(catalog);
        List<Scalar.Case.When> branches = catalog.withDescendants(table).stream()
                .map(part -> new Scalar.Case.When(
                        build.operator(
                                "=",
                                tableOid,
                                Scalar.Constant.of(
                                        TypeNames.qualified(part.schema(), part.name()), SqlType.of(Oid.REGCLASS))),
                        Scalar.Constant.of(Integer.toUnsignedString(part.oid()), tableOid.type())))
                .toList();
        return new Scalar.Case(branches, Scalar.Constant.of(null, tableOid.type()), tableOid.type());
    }

    /**
     * Whether this compares only OIDs of the shard that has a row. One from another table or a subquery may come from
     * another shard.
     */
    public static boolean comparesOwn(Scalar scalar, Collection<Column> row, Catalog catalog) {
        return comparesOwn(scalar, catalog)
                && !Scalars.hasSubquery(scalar)
                && row.containsAll(Trees.freeColumns(scalar));
    }

    /** Whether this compares only OIDs of the shard that runs it, so that every shard gives the same answer. */
    private static boolean comparesOwn(Scalar scalar, Catalog catalog) {
        return scalar instanceof Scalar.Operation test
                && (test.operator().is("=") || test.operator().is("<>"))
                && test.operands().stream()
                        .allMatch(operand -> isTableOid(operand)
                                || (operand instanceof Scalar.Cast cast
                                        && NAMED.contains(cast.value().type().oid())
                                        && !converts(cast.value(), catalog)));
    }

    /** Whether one of an operator's expressions turns a name into a number or back. A list's constants and parameters count too. */
    static boolean converts(Rel rel, Catalog catalog) {
        Stream<Scalar> expressions =
                rel instanceof Rel.Values list && list.outputs().stream().anyMatch(column -> isNamed(column, catalog))
                        ? list.cells()
                        : rel.scalars().stream();
        return expressions.anyMatch(scalar -> converts(scalar, catalog));
    }

    /** Whether any part turns a name into a number or back, which only the shard whose OIDs clients see may do. */
    public static boolean converts(Scalar scalar, Catalog catalog) {
        if (convertsItself(scalar, catalog)) {
            return true;
        }
        List<Scalar> children = scalar.children();
        return !children.isEmpty()
                && !comparesOwn(scalar, catalog)
                && children.stream().anyMatch(child -> converts(child, catalog));
    }

    /** The input functions of the named types take digits for a number, so any text that is not known may be one. */
    private static boolean convertsItself(Scalar node, Catalog catalog) {
        return switch (node) {
            case Scalar.Constant constant -> isNamed(constant, catalog) && mayHoldOid(constant);
            case Scalar.Parameter parameter -> isNamed(parameter, catalog);
            case Scalar.Cast cast -> castConverts(cast, catalog);
            case Scalar.Call call -> call.function().isBuiltIn() && (showsOids(call) || looksUpOid(call));
            default -> false;
        };
    }

    private static boolean castConverts(Scalar.Cast cast, Catalog catalog) {
        Scalar value = cast.value();
        if (isNamed(value, catalog)) {
            return NUMBERS.contains(elementOf(cast, catalog));
        }
        // The cast from text to regclass is a function of its own, which takes only names.
        boolean takesOnlyNames = cast.type().oid() == Oid.REGCLASS
                && cast.function() != null
                && !NUMBERS.contains(elementOf(value, catalog));
        return isNamed(cast, catalog) && !takesOnlyNames && !isTableOid(value) && mayHoldOid(value);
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

    private static boolean isNamed(Scalar value, Catalog catalog) {
        return NAMED.contains(elementOf(value, catalog));
    }

    /** Returns a value's type, looking through domains and arrays. */
    private static int elementOf(Scalar value, Catalog catalog) {
        int oid = value.type().oid();
        if (catalog.findType(oid).isEmpty()) {
            return oid;
        }
        PgType type = catalog.baseType(oid);
        return type.isArray() ? catalog.baseType(type.element()).oid() : type.oid();
    }
}
