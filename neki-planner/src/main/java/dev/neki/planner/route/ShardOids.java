package dev.neki.planner.route;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.footprint.OidConversions;
import dev.neki.planner.typing.Expressions;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Recognizes expressions that depend on how one shard numbers its tables, types and roles. */
public final class ShardOids {
    private ShardOids() {}

    public static boolean isTableOid(Scalar scalar) {
        return OidConversions.isTableOid(scalar);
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
                                        && OidConversions.isNamed(
                                                cast.value().type().oid(), catalog)
                                        && !converts(cast.value(), catalog)));
    }

    /** Whether one of an operator's expressions turns a name into a number or back. A list's constants and parameters count too. */
    static boolean converts(Rel rel, Catalog catalog) {
        Stream<Scalar> expressions = rel instanceof Rel.Values list
                        && list.outputs().stream()
                                .anyMatch(column ->
                                        OidConversions.isNamed(column.type().oid(), catalog))
                ? list.cells()
                : rel.scalars().stream();
        return expressions.anyMatch(scalar -> converts(scalar, catalog));
    }

    /** Whether any part turns a name into a number or back, which only the shard whose OIDs clients see may do. */
    public static boolean converts(Scalar scalar, Catalog catalog) {
        if (OidConversions.isConversion(scalar, catalog)) {
            return true;
        }
        List<Scalar> children = scalar.children();
        return !children.isEmpty()
                && !comparesOwn(scalar, catalog)
                && children.stream().anyMatch(child -> converts(child, catalog));
    }

    /** Whether a table has a column of {@code regclass} or one of its kin, or of an array of them. */
    public static boolean areStoredIn(Relation table, Catalog catalog) {
        return table.columns().stream().anyMatch(column -> OidConversions.isNamed(column.type(), catalog));
    }
}
