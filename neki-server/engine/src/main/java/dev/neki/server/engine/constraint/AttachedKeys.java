package dev.neki.server.engine.constraint;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.ReportSettings;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps the shards from validating a partitioned table's foreign keys on a table that is attached to it, since each would
 * look for the referenced rows only among its own. Postgres adopts a valid key of the new partition that matches, and checks no row
 * for it. So the partition first gets such a key, marked as valid, and the router checks its rows afterwards.
 */
final class AttachedKeys {
    private static final String DEFINITION = "SELECT pg_catalog.pg_get_constraintdef($1::pg_catalog.oid)";

    private final KeyCalls calls;
    private final Catalog catalog;
    private final List<Unchecked> unchecked = new ArrayList<>();

    /**
     * A partition's key whose rows the router must check.
     *
     * @param inherited the partitioned table's key that adopts it
     * @param isNew whether the partition does not have it yet
     */
    record Unchecked(Relation partition, String name, ForeignKey inherited, boolean isNew) {}

    AttachedKeys(KeyCalls calls) {
        this.calls = calls;
        this.catalog = calls.context().schema().catalog();
    }

    List<Unchecked> unchecked() {
        return unchecked;
    }

    /** Takes note of an ATTACH PARTITION. Returns false if the shards must still validate one of the keys themselves. */
    boolean add(Relation parent, Relation attached) {
        List<ForeignKey> keys = parent.foreignKeys().stream()
                .filter(key -> parent.foreignKeys().stream().noneMatch(other -> other.oid() == key.parent()))
                .toList();
        // Postgres has its own errors for a table that cannot be attached.
        if (!attached.parents().isEmpty() || attached.equals(catalog.root(parent))) {
            return true;
        }
        boolean all = true;
        for (Relation partition : catalog.withDescendants(attached)) {
            for (ForeignKey key : keys) {
                all &= partition.kind() != Relation.Kind.TABLE || add(partition, key);
            }
        }
        return all;
    }

    /** Gives the partitions their keys. Call it before the statement runs. */
    void create() {
        for (Unchecked key : unchecked) {
            if (key.isNew()) {
                String definition = ReportSettings.ask(
                                calls.context(),
                                DEFINITION,
                                Integer.toUnsignedString(key.inherited().oid()))
                        .value();
                calls.alter(
                        key.partition(),
                        "ADD CONSTRAINT " + Quoting.identifier(key.name()) + " " + definition + " NOT VALID");
            }
        }
    }

    private boolean add(Relation partition, ForeignKey key) {
        ForeignKey own = partition.foreignKeys().stream()
                .filter(each -> matches(each, key))
                .findFirst()
                .orElse(null);
        if (own != null) {
            if (!own.validated() && key.validated()) {
                unchecked.add(new Unchecked(partition, own.name(), key, false));
            }
            return true;
        }
        boolean canAdd = !hasConstraint(partition, key.name()) && hasColumnsOf(key, partition) && mayAdd(key);
        if (canAdd) {
            unchecked.add(new Unchecked(partition, key.name(), key, true));
        }
        return canAdd;
    }

    private boolean mayAdd(ForeignKey key) {
        String role = calls.context().frame().role();
        return key.referencedColumns().stream()
                .allMatch(
                        column -> catalog.hasPrivilege(role, catalog.relation(key.referenced()), "REFERENCES", column));
    }

    private boolean hasColumnsOf(ForeignKey key, Relation partition) {
        Relation parent = catalog.relation(key.relation());
        return key.columns().stream()
                .allMatch(name -> partition
                        .column(name)
                        .map(Attribute::type)
                        .equals(parent.column(name).map(Attribute::type)));
    }

    private static boolean hasConstraint(Relation table, String name) {
        return table.foreignKeys().stream().anyMatch(key -> key.name().equals(name))
                || table.checks().stream().anyMatch(check -> check.name().equals(name))
                || table.indexes().stream().anyMatch(index -> name.equals(index.constraint()));
    }

    private static boolean matches(ForeignKey own, ForeignKey inherited) {
        return own.referenced() == inherited.referenced()
                && own.columns().equals(inherited.columns())
                && own.referencedColumns().equals(inherited.referencedColumns())
                && own.onUpdate() == inherited.onUpdate()
                && own.onDelete() == inherited.onDelete()
                && own.matchFull() == inherited.matchFull()
                && own.deferrable() == inherited.deferrable()
                && own.initiallyDeferred() == inherited.initiallyDeferred();
    }
}
