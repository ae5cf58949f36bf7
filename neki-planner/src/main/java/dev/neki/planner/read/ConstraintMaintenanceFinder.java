package dev.neki.planner.read;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.route.BoundFootprints;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Finds whether a write can change a global index or a foreign key that spans shards. It errs towards yes. */
final class ConstraintMaintenanceFinder {
    private static final Set<Event> ALL = Set.of(Event.INSERT, Event.UPDATE, Event.DELETE);

    private final GlobalKeys keys;
    private final Catalog catalog;
    private final Footprints footprints;
    private final Set<Relation> seen = new HashSet<>();

    ConstraintMaintenanceFinder(Placements placements, Footprints footprints) {
        this.keys = new GlobalKeys(placements);
        this.catalog = placements.catalog();
        this.footprints = footprints;
    }

    /** What the write's triggers change does not count. */
    ConstraintMaintenance of(Modification write) {
        List<Modification.Write> writes = switch (write) {
            case Modification.Update update -> update.writes();
            case Modification.Merge merge ->
                merge.actions().stream().flatMap(when -> when.writes().stream()).toList();
            case Modification.Insert insert ->
                insert.onConflict() == null ? List.of() : insert.onConflict().writes();
            case Modification.Delete delete -> List.of();
        };
        Set<String> assigned = writes.stream().map(each -> each.target().name()).collect(Collectors.toSet());
        Relation table = catalog.relation(write.target().table().oid());
        // An update that moves a row between partitions deletes and inserts it, and so does one that changes its shard.
        boolean moves = BoundFootprints.events(write).contains(Event.UPDATE)
                && (table.kind() == Relation.Kind.PARTITIONED_TABLE
                        || assigned.stream().anyMatch(keys.placements().of(table)::isKeyColumn));
        return of(table, moves ? ALL : BoundFootprints.events(write), assigned);
    }

    /** Takes any change to the table, with all that its triggers do. */
    ConstraintMaintenance ofAny(Relation table) {
        if (!seen.add(table)) {
            return ConstraintMaintenance.NONE;
        }
        return footprints.ofWrite(table, ALL).writes().stream()
                .map(this::ofAny)
                .reduce(of(table, ALL, Set.of()), ConstraintMaintenance::and);
    }

    private ConstraintMaintenance of(Relation table, Set<Event> events, Set<String> assigned) {
        ConstraintMaintenance found = ConstraintMaintenance.NONE;
        boolean inserts = events.contains(Event.INSERT);
        boolean deletes = events.contains(Event.DELETE);
        for (Relation part : catalog.withDescendants(table)) {
            Predicate<List<String>> updates = columns -> events.contains(Event.UPDATE)
                    && columns.stream().anyMatch(column -> assigned.contains(column) || changesUnasked(part, column));
            for (GlobalIndex index : keys.indexesOf(part)) {
                if (inserts || deletes || updates.test(index.watchedColumns())) {
                    found = ConstraintMaintenance.AT_ONCE;
                }
            }
            for (ForeignKey key : part.foreignKeys()) {
                if (!keys.isLocal(key)
                        && (inserts
                                || updates.test(key.columns())
                                || (!key.validated() && events.contains(Event.UPDATE)))) {
                    found = found.and(
                            key.initiallyDeferred() ? ConstraintMaintenance.AT_COMMIT : ConstraintMaintenance.AT_ONCE);
                }
            }
            for (ForeignKey key : catalog.foreignKeysTo(part)) {
                if (deletes) {
                    found = found.and(ofAction(key, key.onDelete()));
                }
                if (events.equals(ALL) || updates.test(key.referencedColumns())) {
                    found = found.and(ofAction(key, key.onUpdate()));
                }
            }
        }
        return found;
    }

    private ConstraintMaintenance ofAction(ForeignKey key, ForeignKey.Action action) {
        if (keys.isLocal(key)) {
            return action.changesRows() ? ofAny(catalog.relation(key.relation())) : ConstraintMaintenance.NONE;
        }
        return key.initiallyDeferred() && action == ForeignKey.Action.NO_ACTION
                ? ConstraintMaintenance.AT_COMMIT
                : ConstraintMaintenance.AT_ONCE;
    }

    private boolean changesUnasked(Relation table, String column) {
        return table.column(column).filter(Attribute::isGenerated).isPresent()
                || table.triggers().stream()
                        .anyMatch(trigger -> trigger.onUpdate() && footprints.mayAssign(trigger, column));
    }
}
