package dev.neki.planner.footprint;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether one shard can make a write of stored code by itself: all of its rows are there, and stay there. */
record TableWrite(Reach reach, Relation table, Modification write) {
    /** Returns the kinds of change that a write may make. */
    static Set<Event> events(Modification write) {
        Set<Event> events = EnumSet.noneOf(Event.class);
        write.commands().forEach(command -> events.add(Event.valueOf(command)));
        return events;
    }

    /**
     * Tells whether the write keeps to shard keys that are known, and if so notes them.
     *
     * @param matched where the key of the rows that the condition matches comes from; empty if that is not known
     * @param origins gives the same for a value in the rows of the source
     */
    boolean staysOnShard(List<KeyOrigin> matched, Function<Scalar, @Nullable KeyOrigin> origins) {
        TablePlacement placement = reach.placements().of(table);
        boolean upserts = write instanceof Modification.Insert insert && insert.onConflict() != null;
        if (!(placement.placement() instanceof Placement.Sharded)
                || placement.problem() != null
                || !reach.catalog().withDescendants(table).stream().allMatch(part -> isLocal(part, upserts))) {
            return false;
        }
        if (placement.key().isEmpty()) {
            // A table that is sharded at random takes a row on any shard.
            return write instanceof Modification.Insert && !upserts && reach.runsOnOneShard();
        }
        if (write.updates().stream()
                .anyMatch(each -> placement.isKeyColumn(each.target().name()))) {
            return false;
        }
        boolean seesAllRows = write instanceof Modification.Merge merge
                && merge.actions().stream()
                        .anyMatch(when -> when.match() == Modification.Merge.Match.NOT_MATCHED_BY_SOURCE);
        return !seesAllRows
                && (write instanceof Modification.Insert || reach.usesByKey(table, matched))
                && insertedRows().stream().allMatch(row -> reach.usesByKey(table, keyOf(row, origins)));
    }

    /** Notes what the write does to the keys that span shards. */
    void noteKeysAcrossShards() {
        Predicate<String> assigns = column -> !RowChanges.keeps(reach.catalog(), table, column)
                || table.column(column).filter(Attribute::isGenerated).isPresent()
                || write.updates().stream()
                        .anyMatch(each -> each.target().name().equals(column));
        new LateKeyChecks(reach, events(write), assigns).note(table);
    }

    /** Returns the columns that may get their defaults. */
    List<Attribute> defaulted() {
        return table.columns().stream()
                .filter(column -> write.updates().stream()
                                .anyMatch(each -> each.target().number() == column.number()
                                        && each.value() instanceof Scalar.Default)
                        || insertedRows().stream().anyMatch(row -> !row.containsKey(column.number())))
                .toList();
    }

    /**
     * The router checks a key that spans shards only after the statement. That is too late for ON CONFLICT.
     */
    private boolean isLocal(Relation part, boolean upserts) {
        GlobalKeys keys = new GlobalKeys(reach.placements());
        return !part.hasRules()
                && reach.placements().of(part).key().stream()
                        .allMatch(key -> !key.column().isGenerated()
                                && RowChanges.keeps(
                                        reach.catalog(), part, key.column().name()))
                && (!upserts
                        || (keys.indexesOf(part).isEmpty()
                                && Stream.concat(
                                                part.foreignKeys().stream(),
                                                reach.catalog().foreignKeysTo(part).stream())
                                        .allMatch(keys::isLocal)));
    }

    /** A NULL key belongs on a shard of its own. */
    private List<KeyOrigin> keyOf(Map<Integer, Scalar> row, Function<Scalar, @Nullable KeyOrigin> origins) {
        List<KeyOrigin> key = new ArrayList<>();
        for (TablePlacement.KeyColumn part : reach.placements().of(table).key()) {
            Scalar value = row.get(part.column().number());
            KeyOrigin origin = value == null ? null : origins.apply(value);
            if (origin == null || (origin.mayBeNull() && !part.column().notNull())) {
                return List.of();
            }
            key.add(origin);
        }
        return key;
    }

    /** Returns, for each way in which the write inserts, the values that it always gives, by column number. */
    private List<Map<Integer, Scalar>> insertedRows() {
        return switch (write) {
            case Modification.Insert insert ->
                List.of(given(
                        IntStream.range(0, insert.columns().size())
                                .filter(index -> !(insert.source() instanceof Rel.Values list
                                        && list.rows().stream()
                                                .anyMatch(row -> row.get(list.outputs()
                                                                .indexOf(insert.values()
                                                                        .get(index)))
                                                        instanceof Scalar.Default)))
                                .mapToObj(index -> new Modification.Write(
                                        insert.columns().get(index),
                                        insert.values().get(index)))
                                .toList(),
                        insert.overriding()));
            case Modification.Merge merge ->
                merge.actions().stream()
                        .filter(when -> when.action() == Modification.Merge.Action.INSERT)
                        .map(when -> given(when.writes(), when.overriding()))
                        .toList();
            default -> List.of();
        };
    }

    private Map<Integer, Scalar> given(List<Modification.Write> writes, Modification.Overriding overriding) {
        Map<Integer, Scalar> row = new HashMap<>();
        for (Modification.Write each : writes) {
            boolean ignored = overriding == Modification.Overriding.USER_VALUE
                    && table.column(each.target().name())
                            .filter(Attribute::isIdentity)
                            .isPresent();
            if (each.target().path() == null && !(each.value() instanceof Scalar.Default) && !ignored) {
                row.put(each.target().number(), each.value());
            }
        }
        return row;
    }
}
