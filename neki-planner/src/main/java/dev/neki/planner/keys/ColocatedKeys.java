package dev.neki.planner.keys;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.topology.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The foreign keys of which the topology declares that a row and the row that it refers to have the same shard key. The
 * router enforces such a key as if it had the shard key's columns too:
 *
 * <pre>
 * items (order_id) REFERENCES orders (id)   =>   items (order_id, tenant) REFERENCES orders (id, tenant)
 * </pre>
 */
public record ColocatedKeys(Placements placements) {
    /** Whether the topology declares that of a key which the shards do not keep by themselves. */
    public boolean isDeclared(ForeignKey key) {
        Relation table = catalog().root(catalog().relation(key.relation()));
        return placements
                        .topology()
                        .colocatedForeignKeys(new TableName(catalog().database().name(), table.schema(), table.name()))
                        .contains(key.columns())
                && !new GlobalKeys(placements).isLocal(key);
    }

    /** Returns a declared key with the shard key's columns after its own. It is empty until the two tables are co-located. */
    public Optional<ForeignKey> widened(ForeignKey key) {
        if (!applies(key) || obstacle(key).isPresent()) {
            return Optional.empty();
        }
        List<String> columns = new ArrayList<>(key.columns());
        List<String> referenced = new ArrayList<>(key.referencedColumns());
        List<Integer> equalities = new ArrayList<>(key.equalities());
        for (int part = 0; part < keyOf(key.relation()).size(); part++) {
            Attribute own = keyOf(key.relation()).get(part);
            Attribute other = keyOf(key.referenced()).get(part);
            columns.add(own.name());
            referenced.add(other.name());
            equalities.add(equality(own, other).orElseThrow().oid());
        }
        return Optional.of(new ForeignKey(
                key.oid(),
                key.name(),
                key.relation(),
                columns,
                key.referenced(),
                referenced,
                key.onUpdate(),
                key.onDelete(),
                key.deleteSetColumns().isEmpty() ? key.columns() : key.deleteSetColumns(),
                false,
                key.deferrable(),
                key.initiallyDeferred(),
                key.validated(),
                equalities,
                key.parent()));
    }

    /** Returns why a declaration cannot be enforced although the tables are co-located, as words that follow the key's name. */
    public Optional<String> obstacle(ForeignKey key) {
        if (!applies(key)) {
            return Optional.empty();
        }
        if (key.onUpdate().changesRows()) {
            return Optional.of("has an action ON UPDATE");
        }
        if (key.matchFull() && key.columns().size() > 1) {
            return Optional.of("is MATCH FULL");
        }
        for (int part = 0; part < keyOf(key.relation()).size(); part++) {
            Attribute own = keyOf(key.relation()).get(part);
            Attribute other = keyOf(key.referenced()).get(part);
            if (key.columns().contains(own.name()) || key.referencedColumns().contains(other.name())) {
                return Optional.of("has a part of the shard key among its own columns");
            }
            if (!own.notNull() || !other.notNull()) {
                return Optional.of("joins a table whose shard key may be NULL");
            }
            if (equality(own, other).isEmpty() || own.collation() != other.collation()) {
                return Optional.of("joins tables whose shard keys have no built-in equality, or two collations");
            }
        }
        return Optional.empty();
    }

    private boolean applies(ForeignKey key) {
        return isDeclared(key)
                && placements
                        .of(catalog().relation(key.relation()))
                        .colocatedWith(placements.of(catalog().relation(key.referenced())));
    }

    private Optional<PgOperator> equality(Attribute own, Attribute other) {
        int left = comparedAs(other);
        int right = comparedAs(own);
        return catalog().operators("=").stream()
                .filter(operator ->
                        Catalog.isBuiltInOid(operator.oid()) && operator.left() == left && operator.right() == right)
                .findFirst();
    }

    private int comparedAs(Attribute column) {
        int type = catalog().baseType(column.type()).oid();
        return type == Oid.VARCHAR ? Oid.TEXT : type;
    }

    private List<Attribute> keyOf(int table) {
        return placements.of(catalog().relation(table)).key().stream()
                .map(TablePlacement.KeyColumn::column)
                .toList();
    }

    private Catalog catalog() {
        return placements.catalog();
    }
}
