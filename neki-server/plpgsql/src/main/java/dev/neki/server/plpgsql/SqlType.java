package dev.neki.server.plpgsql;

import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.context.Names;
import java.util.List;

/**
 * The type of a variable or a value.
 *
 * @param typmod -1 for none
 * @param collation 0 for that of the type itself
 */
record SqlType(int oid, int typmod, int collation) {
    static final SqlType BOOLEAN = of(Oid.BOOL);
    static final SqlType INTEGER = of(Oid.INT4);
    static final SqlType BIGINT = of(Oid.INT8);
    static final SqlType TEXT = of(Oid.TEXT);
    static final SqlType RECORD = of(Oid.RECORD);
    static final SqlType VOID = of(2278);
    static final SqlType REFCURSOR = of(1790);

    /** A {@code cstring}: text that an input function is yet to read, as a literal that is assigned. */
    static final SqlType LITERAL = of(2275);

    static SqlType of(int oid) {
        return new SqlType(oid, -1, 0);
    }

    static SqlType of(Attribute column, Catalog catalog) {
        return new SqlType(column.type(), column.typmod(), 0).collated(column.collation(), catalog);
    }

    /** Returns the type of a result's column, with the collation of the table's column that it comes from. */
    static SqlType of(ColumnDescription column, Catalog catalog) {
        int collation = catalog.findRelation(column.tableOid()).stream()
                .flatMap(table -> table.columns().stream())
                .filter(source -> source.number() == column.columnNumber())
                .mapToInt(Attribute::collation)
                .findFirst()
                .orElse(0);
        return new SqlType(column.typeOid(), column.typeModifier(), 0).collated(collation, catalog);
    }

    SqlType collated(int wanted, Catalog catalog) {
        return new SqlType(
                oid, typmod, wanted == 0 || wanted == catalog.type(oid).collation() ? 0 : wanted);
    }

    boolean isAnonymousRecord() {
        return oid == Oid.RECORD;
    }

    /** Whether its values have fields. */
    boolean isRow(Catalog catalog) {
        return isAnonymousRecord() || catalog.baseType(oid).kind() == PgType.Kind.COMPOSITE;
    }

    /** Returns the columns of a composite type, or of a domain over one. */
    List<Attribute> columns(Catalog catalog) {
        return catalog.relation(catalog.baseType(oid).relation()).columns();
    }

    /** Returns the name that Postgres's {@code format_type} gives. */
    String displayName(Names names) {
        Catalog catalog = names.schema().catalog();
        PgType type = catalog.type(oid);
        if (type.isArray() && catalog.type(type.element()).array() == oid) {
            return of(type.element()).displayName(names) + "[]";
        }
        boolean visible =
                catalog.type(names.path(), type.name()).filter(type::equals).isPresent();
        return switch (oid) {
            case Oid.TIMETZ -> "time with time zone";
            case Oid.BIT -> "bit";
            case Oid.VARBIT -> "bit varying";
            default ->
                Types.find(oid)
                        .map(ValueType::name)
                        .orElseGet(() -> (visible ? "" : Quoting.identifier(type.schema()) + ".")
                                + Quoting.identifier(type.name()));
        };
    }
}
