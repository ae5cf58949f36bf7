package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.RefusalException;
import dev.neki.topology.Placement;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The key columns that, along with its {@code ctid}, tell a row from those of other shards.
 *
 * @param withCtid whether the {@code ctid} itself counts, as it does not for the copies of a reference table
 * @param nullable whether the columns may be null
 */
public record RowIdentity(int table, List<Column> key, boolean withCtid, boolean nullable) {
    private static final int CTID = -1;

    /** Returns the identity behind each {@code ctid} that a statement reads. A table without any key is refused. */
    public static Map<Column, RowIdentity> ofScans(Rel root, Placements placements) {
        Map<Column, RowIdentity> identities = new HashMap<>();
        for (Rel.Scan scan : Trees.scans(root)) {
            column(scan, CTID).ifPresent(ctid -> identities.put(ctid, of(scan, placements)));
        }
        return identities;
    }

    private static RowIdentity of(Rel.Scan scan, Placements placements) {
        Relation table = placements.catalog().relation(scan.table().oid());
        TablePlacement placement = placements.of(table);
        Set<Attribute> key = new LinkedHashSet<>();
        table.primaryKey()
                .filter(index -> !index.deferrable())
                .ifPresent(index -> index.columns()
                        .forEach(name -> key.add(table.column(name).orElseThrow())));
        List<Attribute> shardKey =
                placement.key().stream().map(TablePlacement.KeyColumn::column).toList();
        boolean notNull = shardKey.stream().allMatch(Attribute::notNull);
        boolean nullable = !notNull && key.isEmpty();
        if (notNull || nullable) {
            key.addAll(shardKey);
        }
        if (key.isEmpty() && placement.shards().size() > 1) {
            throw refusal();
        }
        return new RowIdentity(
                table.oid(),
                key.stream()
                        .map(part -> column(scan, part.number()).orElseThrow())
                        .toList(),
                !(placement.placement() instanceof Placement.Reference),
                nullable);
    }

    private static Optional<Column> column(Rel.Scan scan, int number) {
        return scan.columns().stream()
                .filter(each -> each.number() == number)
                .map(TableColumn::column)
                .findFirst();
    }

    public static boolean isCtid(Scalar value) {
        return value.type().oid() == Oid.TID;
    }

    public static RefusalException refusal() {
        return new RefusalException(
                "ctid cannot be compared across shards, because each numbers its rows itself",
                "Use the primary key, or add the shard key to the condition.");
    }

    /** Returns the values that are equal for the same row. */
    public List<Scalar> with(Scalar ctid) {
        List<Scalar> parts = nullable ? List.of(text()) : List.copyOf(key);
        return withCtid ? Stream.concat(Stream.of(ctid), parts.stream()).toList() : parts;
    }

    /** Returns a text that tells the row from all others. Those of one shard are in the order of their {@code ctid}s. */
    Scalar place(Column ctid) {

        Template.Builder place = Template.builder()
                .text("pg_catalog.concat(pg_catalog.encode(pg_catalog.tidsend(")
                .operand(ctid)
                .text("), 'hex'), ")
                .operand(text());
        // The ctid of a row that an outer join has not found is null.
        return new Scalar.Case(
                List.of(new Scalar.Case.When(
                        new Scalar.Is(ctid, Scalar.Is.Test.NOT_NULL),
                        withCtid
                                ? new Scalar.Opaque(place.text(")").build(), SqlType.TEXT, Volatility.STABLE)
                                : text())),
                Scalar.Constant.of(null, SqlType.TEXT),
                SqlType.TEXT);
    }

    private Scalar text() {
        Template.Builder text =
                Template.builder().text("pg_catalog.format('%s', ROW(").operand(key.getFirst());
        key.stream().skip(1).forEach(part -> text.text(", ").operand(part));
        return new Scalar.Opaque(text.text("))").build(), SqlType.TEXT, Volatility.STABLE);
    }

    /** Returns the {@code ctid} with which such a text starts: eight hexadecimal digits for the block, and four for the item. */
    static Scalar ctidIn(Column place) {
        Template text = Template.builder()
                .text("(CASE WHEN ")
                .operand(place)
                .text(" IS NOT NULL THEN pg_catalog.format('(%s,%s)', pg_catalog.concat('x', pg_catalog.substr(")
                .operand(place)
                .text(", 1, 8))::pg_catalog.bit(32)::pg_catalog.int8, pg_catalog.concat('x', pg_catalog.substr(")
                .operand(place)
                .text(", 9, 4))::pg_catalog.bit(16)::pg_catalog.int4) END)::pg_catalog.tid")
                .build();
        return new Scalar.Opaque(text, SqlType.of(Oid.TID), Volatility.STABLE);
    }
}
