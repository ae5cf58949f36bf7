package dev.neki.planner.route;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.typing.Expressions;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Recognizes expressions that depend on how one shard numbers its tables, types and roles. */
public final class ShardOids {
    /** {@code regclass} and the like, which are numbers inside and names in text. */
    private static final Set<Integer> NAMED = Set.of(24, 2202, 2203, 2204, 2205, 2206, 4089, 4096, 4191);

    private static final Set<Integer> NUMBERS = Set.of(Oid.OID, Oid.INT4, Oid.INT8);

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
     * another shard, and a parameter may hold the number that clients know.
     */
    public static boolean comparesOwn(Scalar scalar, Collection<Column> row) {
        return comparesOwn(scalar)
                && !Scalars.hasSubquery(scalar)
                && row.containsAll(Trees.freeColumns(scalar))
                && !Scalars.any(
                        scalar,
                        node -> node instanceof Scalar.Parameter
                                && NAMED.contains(node.type().oid()));
    }

    /** Whether this compares only OIDs of the shard that runs it, so that every shard gives the same answer. */
    private static boolean comparesOwn(Scalar scalar) {
        return scalar instanceof Scalar.Operation test
                && (test.operator().is("=") || test.operator().is("<>"))
                && test.operands().stream()
                        .allMatch(operand -> isTableOid(operand)
                                || (operand instanceof Scalar.Cast cast && isFoundByName(cast.value())));
    }

    /** Whether this is a {@code regclass} or the like that is not made from a number, as {@code '16402'::regclass} is. */
    private static boolean isFoundByName(Scalar value) {
        boolean isNumber = value instanceof Scalar.Constant constant
                && constant.text() != null
                && constant.text().matches("[1-9][0-9]*");
        return NAMED.contains(value.type().oid()) && !isNumber && !converts(value);
    }

    /** Whether any part turns a name into a number or back, which only the shard whose OIDs clients see may do. */
    public static boolean converts(Scalar scalar) {
        if (scalar instanceof Scalar.Call call
                && call.function().isBuiltIn()
                && SHOW_OIDS.contains(call.function().name())
                && call.arguments().stream()
                        .map(argument -> argument.type().oid())
                        .anyMatch(type -> type == Oid.RECORD || !Catalog.isBuiltInOid(type))) {
            return true;
        }
        if (scalar instanceof Scalar.Cast cast) {
            int source = cast.value().type().oid();
            int target = cast.type().oid();
            if ((NAMED.contains(source) && NUMBERS.contains(target))
                    || (NUMBERS.contains(source) && NAMED.contains(target) && !isTableOid(cast.value()))) {
                return true;
            }
        }
        List<Scalar> children = scalar.children();
        return !children.isEmpty() && !comparesOwn(scalar) && children.stream().anyMatch(ShardOids::converts);
    }
}
