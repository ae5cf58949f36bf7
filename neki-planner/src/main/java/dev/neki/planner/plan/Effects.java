package dev.neki.planner.plan;

import dev.neki.topology.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a statement may do besides returning rows. Each flag errs towards true.
 *
 * @param writes whether it may change data, itself or through a function
 * @param locksRows whether it has a clause such as FOR UPDATE
 * @param changesSession whether it may change a setting, or take an advisory lock that outlives the transaction
 * @param tables the user's tables that it reads or writes, also through views, stored code and the actions of foreign keys
 * @param maintenance when the router must maintain the cross-shard constraints whose keys it changes
 * @param needs what it needs of sequences, the time and the process id
 * @param watched the rows that it changes or locks on several shards, and would miss if they moved meanwhile
 */
public record Effects(
        boolean writes,
        boolean locksRows,
        boolean changesSession,
        Set<TableName> tables,
        ConstraintMaintenance maintenance,
        Set<Requirement> needs,
        List<WatchedRows> watched) {
    /** The effects of a statement that touches no table and changes nothing. */
    public static final Effects NONE = new Effects(false, false, false, Set.of());

    public Effects {
        tables = Set.copyOf(tables);
        needs = Set.copyOf(needs);
        watched = List.copyOf(watched);
    }

    /** Returns the effects of changing or locking these rows, apart from the change or the lock itself. */
    public static Effects watching(List<WatchedRows> rows) {
        return new Effects(false, false, false, Set.of(), ConstraintMaintenance.NONE, Set.of(), rows);
    }

    /** Makes the effects of a statement that needs no constraint maintenance. */
    public Effects(boolean writes, boolean locksRows, boolean changesSession, Set<TableName> tables) {
        this(writes, locksRows, changesSession, tables, ConstraintMaintenance.NONE, Set.of(), List.of());
    }

    /** Returns these effects, with that constraint maintenance too. */
    public Effects and(ConstraintMaintenance more) {
        return new Effects(writes, locksRows, changesSession, tables, maintenance.and(more), needs, watched);
    }

    /** Returns these effects, with those needs too. */
    public Effects needing(Set<Requirement> more) {
        return more.isEmpty()
                ? this
                : new Effects(
                        writes,
                        locksRows,
                        changesSession,
                        tables,
                        maintenance,
                        Stream.concat(needs.stream(), more.stream()).collect(Collectors.toSet()),
                        watched);
    }

    /** Whether the authoritative shard may call sequence functions for it, in code that the router does not run. */
    public boolean callsSequencesOnShard() {
        return needs.contains(Requirement.SEQUENCE_CALLS_ON_SHARD);
    }

    /** Whether it neither writes nor locks rows, and so may read everything under one snapshot. */
    public boolean onlyReads() {
        return !writes && !locksRows && !needs.contains(Requirement.VOLATILE_ROUTINE_CALLS);
    }

    /** Whether it may send a notification. */
    public boolean notifies() {
        return needs.contains(Requirement.SENDER);
    }

    /** Whether it may read or change what is stored, as {@code SELECT 1} does not. */
    public boolean usesData() {
        return writes || !tables.isEmpty();
    }

    /** Returns the effects of doing both. */
    public Effects and(Effects other) {
        Set<TableName> all = new HashSet<>(tables);
        all.addAll(other.tables);
        return new Effects(
                writes || other.writes,
                locksRows || other.locksRows,
                changesSession || other.changesSession,
                all,
                maintenance.and(other.maintenance),
                needing(other.needs).needs,
                Stream.concat(watched.stream(), other.watched.stream()).toList());
    }
}
