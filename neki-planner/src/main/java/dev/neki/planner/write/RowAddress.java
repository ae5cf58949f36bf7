package dev.neki.planner.write;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.KeyEqualities;
import java.util.List;
import java.util.stream.Stream;

/**
 * The expressions by which a shard finds a row again after the router has read it. For a row that is stored once, that
 * is its physical address: {@code tableoid} and {@code ctid}. The copies of a reference table have different addresses,
 * so there it is the primary key, or the whole row if there is none.
 *
 * @param target the target, with the system columns that the expressions use
 * @param identity finds the version of the row that was read
 * @param version differs after any change of the row
 * @param lasting finds the row even after another transaction has updated it: the primary key if there is one, and
 *     otherwise the same as {@code identity}
 */
record RowAddress(WriteTarget target, List<Scalar> identity, Scalar version, List<Scalar> lasting) {
    static final int WHOLE_ROW = 0;
    static final int CTID = -1;
    static final int XMIN = -2;
    static final int TABLEOID = -6;

    static RowAddress of(WriteContext context, WriteTarget plain) {
        Ids ids = context.ids();
        List<Scalar> key = primaryKey(context, plain);
        if (plain.isReference()) {
            WriteTarget target = plain.withColumn(ids, TABLEOID, "tableoid", Oid.INT4)
                    .withColumn(
                            ids,
                            WHOLE_ROW,
                            plain.relation().name(),
                            plain.relation().rowType());
            Scalar text = storedText(context, target);
            List<Scalar> identity = key.isEmpty() ? List.of(text) : key;
            return new RowAddress(
                    target,
                    identity,
                    context.expressions().call("hashtextextended", text, Scalar.Constant.of("0", SqlType.BIGINT)),
                    identity);
        }
        WriteTarget target = withAddress(ids, plain).withColumn(ids, XMIN, "xmin", Oid.XID);
        List<Scalar> identity = List.copyOf(address(target));
        return new RowAddress(target, identity, column(target, XMIN), key.isEmpty() ? identity : key);
    }

    /** A virtual column is left out, since computing it may fail for a row that the statement only deletes. */
    private static Scalar storedText(WriteContext context, WriteTarget target) {
        List<Attribute> stored = target.relation().columns().stream()
                .filter(column -> column.generated() != Attribute.Generated.VIRTUAL)
                .toList();
        if (stored.size() == target.relation().columns().size()) {
            return context.asText(column(target, WHOLE_ROW));
        }
        Template.Builder text = Template.builder().text("(ROW(NULL");
        stored.forEach(column -> text.text(", ").operand(target.column(column)));
        return new Scalar.Opaque(text.text(")::pg_catalog.text)").build(), SqlType.TEXT, Volatility.STABLE);
    }

    /** Returns the target with the columns of {@link #address}. */
    static WriteTarget withAddress(Ids ids, WriteTarget target) {
        // The OID means nothing but to the shard that it comes from, so it travels as the integer with the same bytes.
        return target.withColumn(ids, TABLEOID, "tableoid", Oid.INT4).withColumn(ids, CTID, "ctid", Oid.TID);
    }

    /** Returns the columns that say where a row is stored on its shard. */
    static List<Column> address(WriteTarget target) {
        return List.of(column(target, TABLEOID), column(target, CTID));
    }

    /** Returns the identity and then the version, which are the first fields of a source's rows. */
    List<Scalar> fields() {
        return Stream.concat(identity.stream(), Stream.of(version)).toList();
    }

    /** Returns the text of a record that tells the row from all others of its shard. Its first field is the table that stores it. */
    Scalar text() {
        Template.Builder text = Template.builder()
                .text("pg_catalog.format('%s', ROW(")
                .operand(column(target, TABLEOID))
                .text("::pg_catalog.regclass");
        identity.forEach(field -> text.text(", ").operand(field));
        return new Scalar.Opaque(text.text("))").build(), SqlType.TEXT, Volatility.STABLE);
    }

    private static Column column(WriteTarget target, int number) {
        return target.findColumn(number).orElseThrow();
    }

    /**
     * Returns the primary key's columns, or none if they may not identify a row: the key is deferrable, the table has
     * inheritance children, or a column's type has an equality that the router does not know.
     */
    static List<Scalar> primaryKey(WriteContext context, WriteTarget target) {
        Relation table = target.relation();
        if (table.kind() == Relation.Kind.TABLE
                && !context.catalog().children(table).isEmpty()) {
            return List.of();
        }
        List<Scalar> columns =
                table.primaryKey().filter(index -> !index.deferrable()).map(Index::columns).orElse(List.of()).stream()
                        .<Scalar>map(name -> target.column(table.column(name).orElseThrow()))
                        .toList();
        KeyEqualities equalities = new KeyEqualities(context.catalog());
        return columns.stream()
                        .allMatch(column -> equalities.keyType(column.type()).isPresent())
                ? columns
                : List.of();
    }
}
