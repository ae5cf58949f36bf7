package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.plan.write.Move;
import dev.neki.planner.plan.write.Relocation;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.topology.Placement;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans for rows whose final shard key is known only on the shard, because a BEFORE trigger or ON CONFLICT DO UPDATE
 * assigns it. Such a row is first written on the shard that the statement's own values point to. The statement returns
 * its final key, and a {@link Relocation} then moves it if that is another shard's.
 *
 * <p>Valid only if nothing looks for other rows with the new key while the row is still on the wrong shard. That rules
 * out foreign keys, code that uses sharded tables, and ON CONFLICT for a row that a trigger has changed.
 */
record RekeyedRows(WriteContext context, WriteTarget target) {
    /** Whether the write may leave a row on a shard that its key does not belong to. */
    boolean mayResultFrom(Modification write) {
        return areMadeBy(BoundFootprints.events(write), conflictOf(write));
    }

    /** Whether these kinds of change, with this ON CONFLICT clause, may leave a row on the wrong shard. */
    boolean areMadeBy(Set<Event> events, @Nullable OnConflict clause) {
        return assigning(events).findAny().isPresent() || (clause != null && isRekeyedBy(clause));
    }

    /** Whether a trigger of the table may give a row another shard key. */
    static boolean assignsKey(WriteContext context, Relation table, Trigger trigger) {
        return (trigger.onInsert() || trigger.onUpdate())
                && context.placements().of(table).key().stream()
                        .anyMatch(part -> context.footprints()
                                .mayAssign(trigger, part.column().name()));
    }

    /**
     * Whether DO UPDATE may give the existing row a key that the router does not know beforehand. Assigning the key
     * from EXCLUDED does not count. With a global index as the arbiter, though, the existing row may have another key
     * than the proposed one, so there it must assign all of the key's columns that way.
     */
    boolean isRekeyedBy(OnConflict clause) {
        if (!target.isRekeyedBy(clause.writes())) {
            return false;
        }
        boolean followsProposed = new Arbiters(context, target, clause).isEmpty()
                || target.placement().key().stream()
                        .allMatch(part -> clause.writes().stream()
                                .anyMatch(write ->
                                        write.target().number() == part.column().number()
                                                && Arbiters.isProposed(clause, write)));
        List<Write> changing = clause.writes().stream()
                .filter(write -> !followsProposed || !Arbiters.isProposed(clause, write))
                .toList();
        return target.isRekeyedBy(changing);
    }

    /** Returns why the rows cannot be moved after the write, as a phrase that follows "which" in an error message. */
    Optional<String> obstacle(Modification write) {
        Relation table = target.relation();
        Set<Event> events = BoundFootprints.events(write);
        OnConflict clause = conflictOf(write);
        Footprint code = context.footprints().ofWrite(table, events);
        if (clause != null
                && (assigning(Set.of(Event.INSERT)).findAny().isPresent()
                        || Arbiters.areGlobal(context, target, write))) {
            return Optional.of("ON CONFLICT would have to know beforehand");
        }
        if (family().anyMatch(this::hasKeyToShardedRows)
                || Stream.concat(code.reads().stream(), code.writes().stream()).anyMatch(this::isSharded)) {
            return Optional.of("a foreign key, trigger or policy would use on the wrong shard");
        }
        if (!assigning(events).allMatch(this::isReadable)) {
            return Optional.of("only PL/pgSQL may do");
        }
        if (!seesWhatItWrites(table)) {
            return Optional.of("this role may not read back");
        }
        return new MovedRows(context).obstacle(table).map(cause -> "would move rows of a table that " + cause);
    }

    /** Returns the target with the columns that {@link #fields} reads. */
    WriteTarget addressed() {
        return RowAddress.withAddress(context.ids(), target);
    }

    /**
     * Returns what to add to RETURNING: each row's address and final shard key. The target must be {@link #addressed}.
     */
    List<Assignment> fields() {
        Stream<Scalar> key = target.keyColumns().stream().map(context::withoutDomain);
        return Stream.concat(RowAddress.address(target).stream(), key)
                .map(value -> context.ids().assign("place", value))
                .toList();
    }

    /**
     * Plans the move that follows the statement. The target must be {@link #addressed}.
     *
     * @param existing whether the statement may update rows, and not only insert them
     */
    Relocation relocation(boolean existing) {
        List<Column> address = RowAddress.address(target).stream()
                .map(column -> context.ids().column(column.name(), column.type()))
                .toList();
        MovedRows movedRows = new MovedRows(context);
        Move move = new Move(
                List.of(),
                List.of(),
                movedRows.of(target.relation(), new Rel.Input(context.ids().next(), address)),
                movedRows.fireTriggers(target.relation()));
        int fields = address.size() + target.keyColumns().size();
        return new Relocation(
                move,
                fields,
                target.destination(
                        IntStream.range(address.size(), fields).boxed().toList()),
                existing);
    }

    private Stream<Trigger> assigning(Set<Event> events) {
        return target.placement().shards().size() == 1
                ? Stream.empty()
                : context.firingOnShards(target.relation(), events)
                        .filter(trigger -> assignsKey(context, target.relation(), trigger));
    }

    private boolean isReadable(Trigger trigger) {
        return context.catalog().function(trigger.function()).language().equals("plpgsql");
    }

    private boolean hasKeyToShardedRows(Relation table) {
        return !context.catalog().foreignKeysTo(table).isEmpty()
                || table.foreignKeys().stream()
                        .map(key -> context.placements().of(context.catalog().relation(key.referenced())))
                        .anyMatch(referenced -> !(referenced.placement() instanceof Placement.Reference));
    }

    private boolean isSharded(Relation table) {
        return context.placements().of(table).placement() instanceof Placement.Sharded;
    }

    private boolean seesWhatItWrites(Relation table) {
        return context.may("SELECT", table)
                && (!context.catalog().isBoundByPolicies(context.binder().role(), table)
                        || table.policies().stream()
                                .allMatch(policy -> policy.command() == Policy.Command.ALL
                                        && (policy.checkSql() == null
                                                || policy.checkSql().equals(policy.usingSql()))));
    }

    private Stream<Relation> family() {
        return context.catalog().withDescendants(target.relation()).stream();
    }

    private static @Nullable OnConflict conflictOf(Modification write) {
        return write instanceof Modification.Insert insert ? insert.onConflict() : null;
    }
}
