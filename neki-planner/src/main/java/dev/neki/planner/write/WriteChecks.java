package dev.neki.planner.write;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Overriding;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.WriteRefusals;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Refuses the writes that would leave a row on the wrong shard, or act on other rows than one Postgres would. */
record WriteChecks(WriteContext context, WriteTarget target) {
    void check(Modification write) {
        if (!(write instanceof Modification.Insert)
                && !target.scan().only()
                && context.placements().hasStrayChild(target.relation())) {
            throw new RefusalException(
                    "cannot change the rows of \"" + target.relation().name()
                            + "\" with those of a child that has another shard key",
                    "Write ONLY before its name, and change the child in a statement of its own.");
        }
        GlobalKeys keys = new GlobalKeys(context.placements());
        Triggers triggers = new Triggers(context, write);
        checkGeneratedKeys(triggers);
        triggers.rekeying().stream()
                .filter(key -> keys.isLocal(key) && !context.postpones(key))
                .forEach(this::refuseRekeying);
        switch (write) {
            case Modification.Insert insert -> {
                checkInsert(insert.overriding(), given(insert));
                if (insert.onConflict() != null) {
                    checkConflict(insert, insert.onConflict());
                    checkUpdate(insert.onConflict().writes());
                }
            }
            case Modification.Update update -> checkUpdate(update.writes());
            case Modification.Delete delete -> {}
            case Merge merge -> merge.actions().forEach(this::check);
        }
    }

    private void check(Merge.When when) {
        switch (when.action()) {
            case INSERT ->
                checkInsert(
                        when.overriding(),
                        when.writes().stream()
                                .filter(write -> !(write.value() instanceof Scalar.Default))
                                .map(Write::target)
                                .toList());
            case UPDATE -> checkUpdate(when.writes());
            case DELETE, NOTHING -> {}
        }
    }

    private static List<Modification.Target> given(Modification.Insert insert) {
        return IntStream.range(0, insert.columns().size())
                .filter(index -> !(insert.source() instanceof Rel.Values values)
                        || values.rows().stream().anyMatch(row -> !(row.get(index) instanceof Scalar.Default)))
                .mapToObj(insert.columns()::get)
                .toList();
    }

    private void checkInsert(Overriding overriding, List<Modification.Target> given) {
        // Filling in defaults hides from the shard which values the client gave.
        for (Modification.Target each : given) {
            Attribute column = target.attribute(each.number());
            if (column.isGenerated()
                    || (column.identity() == Attribute.Identity.ALWAYS && overriding == Overriding.NONE)) {
                throw new BindException(
                        "428C9", "cannot insert a non-DEFAULT value into column \"" + column.name() + "\"");
            }
        }
        if (target.placement().problem() != null) {
            throw new RefusalException(
                    target.placement().problem(), "Choose another shard key with __neki.shard_table.");
        }
        refuseGeneratedKey(target.placement(), sources -> true);
    }

    private void checkUpdate(List<Write> writes) {
        List<String> assigned =
                writes.stream().map(write -> write.target().name()).toList();
        refuseGeneratedKey(target.placement(), sources -> !Collections.disjoint(assigned, sources));
        for (Write write : writes) {
            if (target.attribute(write.target().number()).identity() == Attribute.Identity.ALWAYS
                    && write.value() instanceof Scalar.Default) {
                throw new RefusalException(
                        "cannot take a new value for identity column \""
                                + write.target().name() + "\" of a distributed table in an update",
                        "Declare the column GENERATED BY DEFAULT AS IDENTITY.");
            }
        }
        for (ForeignKey key : context.catalog().foreignKeysTo(target.relation())) {
            if (!new GlobalKeys(context.placements()).isLocal(key)) {
                refuseChangeOfPartition(key, assigned);
            }
        }
    }

    /**
     * Refuses an update that may move a referenced row to another partition. The router would see a delete and an
     * insert, and apply the foreign key's ON DELETE action in place of its ON UPDATE.
     */
    private void refuseChangeOfPartition(ForeignKey key, List<String> assigned) {
        if (target.relation().kind() == Relation.Kind.PARTITIONED_TABLE
                && (key.onDelete().changesRows() || key.onUpdate() != key.onDelete())
                && key.referencedColumns().stream().anyMatch(assigned::contains)) {
            throw new RefusalException(
                    "cannot update the columns of partitioned table \""
                            + target.relation().name() + "\" that foreign key \"" + key.name()
                            + "\" refers to from other shards",
                    "Update the partition itself.");
        }
    }

    private void refuseRekeying(ForeignKey key) {
        throw WriteRefusals.cannotMove(
                context.catalog().relation(key.relation()).name(),
                "the action of foreign key \"" + key.name()
                        + "\" would change its key, and the router cannot run that action");
    }

    /** A trigger or the action of a foreign key may change a column from which a shard key is computed. */
    private void checkGeneratedKeys(Triggers triggers) {
        for (Triggers.Fired fired : triggers.fired()) {
            refuseGeneratedKey(
                    context.placements().of(fired.part()),
                    sources -> sources.stream()
                            .anyMatch(column -> context.footprints().mayAssign(fired.trigger(), column)));
        }
        for (Triggers.Changed changed : triggers.changed()) {
            if (changed.byAction() && changed.events().contains(Footprints.Event.UPDATE)) {
                refuseGeneratedKey(
                        context.placements().of(changed.table()),
                        sources -> changed.table().foreignKeys().stream()
                                .anyMatch(key -> !Collections.disjoint(key.columns(), sources)));
            }
        }
    }

    /** Takes a test of the columns that the key is computed from. */
    private static void refuseGeneratedKey(TablePlacement placement, Predicate<Collection<String>> isAffected) {
        for (TablePlacement.KeyColumn part : placement.key()) {
            if (part.column().isGenerated()
                    && isAffected.test(GlobalKeys.columnsIn(
                            Objects.requireNonNull(part.column().defaultSql())))) {
                throw new RefusalException(
                        "shard key column \"" + part.column().name() + "\" is a generated column",
                        "Shard the table by the columns that it is computed from.");
            }
        }
    }

    private void checkConflict(Modification.Insert insert, OnConflict clause) {
        if (!target.isSharded()) {
            return;
        }
        new Arbiters(context, target, clause).check();
        RekeyedRows rekeyed = new RekeyedRows(context, target);
        if (rekeyed.isRekeyedBy(clause) && !ConflictUpdatePlanner.splits(context, insert)) {
            rekeyed.obstacle(insert).ifPresent(cause -> {
                throw WriteRefusals.cannotMove(
                        target.relation().name(), "ON CONFLICT DO UPDATE changes its key, which " + cause);
            });
        }
    }
}
