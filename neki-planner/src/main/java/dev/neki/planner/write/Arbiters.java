package dev.neki.planner.write;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.Upsert;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.IndexExpressions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The arbiter indexes of an ON CONFLICT clause that are global, so that a conflicting row may be on another shard. A
 * shard finds conflicts on the other arbiters by itself.
 */
final class Arbiters {
    private final WriteContext context;
    private final WriteTarget target;
    private final OnConflict clause;
    private final IndexExpressions stored;
    private final List<GlobalIndex> indexes;

    Arbiters(WriteContext context, WriteTarget target, OnConflict clause) {
        this.context = context;
        this.target = target;
        this.clause = clause;
        this.stored = new IndexExpressions(context.catalog(), target.scan());
        GlobalKeys keys = new GlobalKeys(context.placements());
        Relation table = target.relation();
        List<Relation> tables = table.kind() == Relation.Kind.PARTITIONED_TABLE
                ? context.catalog().withDescendants(table)
                : List.of(table);
        List<GlobalIndex> all = tables.stream()
                .flatMap(part -> keys.indexesOf(part).stream())
                .filter(index -> index.backing() != null && !index.deferrable())
                // Postgres infers no exclusion constraint, and rejects DO UPDATE on one.
                .filter(index -> !index.isExclusion()
                        || (clause.arbiter().isEmpty() && clause.writes().isEmpty()))
                .toList();
        this.indexes =
                clause.constraint() != null ? named(all) : clause.arbiter().isEmpty() ? all : inferred(all);
    }

    static boolean areGlobal(WriteContext context, WriteTarget target, Modification write) {
        return write instanceof Modification.Insert insert
                && insert.onConflict() != null
                && !new Arbiters(context, target, insert.onConflict()).isEmpty();
    }

    /** Returns the {@link #columns} of a write's clause, if it has one. */
    static List<Attribute> watchedBy(WriteContext context, WriteTarget target, Modification write) {
        return write instanceof Modification.Insert insert && insert.onConflict() != null
                ? new Arbiters(context, target, insert.onConflict()).columns()
                : List.of();
    }

    boolean isEmpty() {
        return indexes.isEmpty();
    }

    /** Refuses the statement if the router cannot know a proposed row's keys beforehand, or where they are. */
    void check() {
        if (target.isKeyless() && !indexes.stream().map(GlobalIndex::table).allMatch(context::seesAllRows)) {
            throw WriteRefusals.lacksRight(
                    target.relation().name(), "to see all of its rows, since no shard key tells where a conflict is");
        }
        if (indexes.stream()
                .anyMatch(index -> index.table().triggers().stream()
                        .anyMatch(trigger -> trigger.isEnabled()
                                && !context.diverts(trigger)
                                && trigger.onInsert()
                                && columns().stream()
                                        .anyMatch(column -> context.footprints().mayAssign(trigger, column.name()))))) {
            throw unknownKey();
        }
    }

    private RefusalException unknownKey() {
        return new RefusalException(
                "ON CONFLICT cannot look for a key of \"" + target.relation().name()
                        + "\" on other shards if it is given in parts, or a trigger in C may change it",
                "Give the whole value, or use MERGE.");
    }

    /** Returns the stored columns that the proposed rows' entries are computed from. */
    List<Attribute> columns() {
        Set<String> names = new HashSet<>();
        for (Attribute column : watched()) {
            names.addAll(
                    column.isGenerated()
                            ? GlobalKeys.columnsIn(requireNonNull(column.defaultSql()))
                            : List.of(column.name()));
        }
        return target.relation().columns().stream()
                .filter(column -> names.contains(column.name()))
                .toList();
    }

    /** Returns a new row's writes, with the default added for each of {@link #columns} that it leaves out. */
    List<Write> complete(List<Write> writes) {
        List<Write> all = new ArrayList<>(writes);
        for (Attribute column : columns()) {
            List<Write> given = writes.stream()
                    .filter(write -> write.target().number() == column.number())
                    .toList();
            if (given.stream().anyMatch(write -> write.target().path() != null)) {
                throw unknownKey();
            }
            if (given.isEmpty()) {
                all.add(new Write(
                        new Modification.Target(column.number(), column.name(), null),
                        context.defaultOf(target, column)));
            }
        }
        return all;
    }

    /** Plans the search for conflicts, given the writes as the shard's statement has them; null if it needs none. */
    @Nullable
    Upsert plan(List<Write> local, Rel.Input input) {
        if (isEmpty()) {
            return null;
        }
        List<Assignment> values = columns().stream()
                .map(column -> context.ids()
                        .assign(
                                column.name(),
                                local.stream()
                                        .filter(write -> write.target().number() == column.number())
                                        .findFirst()
                                        .orElseThrow()
                                        .value()))
                .toList();
        Route proposed = context.route(new Rel.Project(input, values), Assignment.columns(values), target.allShards());
        List<String> assigned =
                clause.writes().stream().map(write -> write.target().name()).toList();
        List<String> notProposed = clause.writes().stream()
                .filter(write -> !isProposed(clause, write))
                .map(write -> write.target().name())
                .toList();
        return new Upsert(
                indexes,
                proposed,
                columns(),
                watched().stream().filter(Attribute::isGenerated).toList(),
                !assigned.isEmpty(),
                indexes.stream().anyMatch(index -> !Collections.disjoint(index.columns(), notProposed)),
                target.isRekeyedBy(clause.writes()));
    }

    /** Whether a write gives the existing row the proposed row's value. */
    static boolean isProposed(OnConflict clause, Write write) {
        return clause.excluded().stream()
                .anyMatch(proposed -> proposed.number() == write.target().number()
                        && proposed.column().equals(write.value()));
    }

    private List<Attribute> watched() {
        return target.relation().columns().stream()
                .filter(column -> indexes.stream()
                        .anyMatch(index -> index.watchedColumns().contains(column.name())))
                .toList();
    }

    private List<GlobalIndex> named(List<GlobalIndex> all) {
        return target.relation().indexes().stream()
                .filter(index -> Objects.equals(clause.constraint(), index.constraint()))
                .flatMap(named -> all.stream()
                        .filter(index -> Objects.equals(index.predicateSql(), named.predicateSql())
                                && index.nullsNotDistinct() == named.nullsNotDistinct()
                                && index.parts().stream()
                                        .map(GlobalIndex.Part::key)
                                        .toList()
                                        .equals(named.keys())))
                .toList();
    }

    /**
     * Infers the arbiters from the conflict target. Postgres can prove more matches of expressions and predicates than
     * this does. So if no index matches exactly, all with the same plain columns are taken.
     */
    private List<GlobalIndex> inferred(List<GlobalIndex> all) {
        Set<Scalar> wanted = clause.arbiter().stream()
                .map(key -> IndexExpressions.plain(key.value()))
                .collect(Collectors.toSet());
        List<GlobalIndex> alike = all.stream()
                .filter(index -> index.predicateSql() == null
                        || !clause.arbiterCondition().equals(Scalar.TRUE))
                .filter(index -> shape(keyOf(index)).equals(shape(wanted)))
                .toList();
        return narrowed(
                narrowed(alike, index -> keyOf(index).equals(wanted)),
                index -> stored.impliesPredicate(index, clause.arbiterCondition()));
    }

    private Set<Scalar> keyOf(GlobalIndex index) {
        return index.parts().stream()
                .map(part -> stored.bind(part.sql()).orElse(Scalar.TRUE))
                .collect(Collectors.toSet());
    }

    /** Returns a key's plain columns, and TRUE in place of its expressions if it has any. */
    private static Set<Scalar> shape(Set<Scalar> key) {
        return key.stream()
                .map(value -> value instanceof Column ? value : Scalar.TRUE)
                .collect(Collectors.toSet());
    }

    private static List<GlobalIndex> narrowed(List<GlobalIndex> indexes, Predicate<GlobalIndex> exact) {
        return indexes.stream().anyMatch(exact) ? indexes.stream().filter(exact).toList() : indexes;
    }
}
