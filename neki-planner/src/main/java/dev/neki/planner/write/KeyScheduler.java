package dev.neki.planner.write;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.write.KeySchedule;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Plans the {@link KeySchedule} of a statement. A shard checks its keys and runs their actions at the end of each statement that
 * it gets, which is too early if the client's has more to come:
 *
 * <pre>
 * WITH gone AS (DELETE FROM parent RETURNING id)     -- the shard would cascade here,
 * UPDATE child SET up = 0 WHERE up IN (TABLE gone)   -- and leave no child to update
 * </pre>
 *
 * Nor can a shard run an action that moves rows to other shards, or that fires a trigger which needs the router.
 */
final class KeyScheduler {
    private final WriteContext context;
    private final Catalog catalog;
    private final GlobalKeys keys;
    private final List<Modification> writes;
    private final List<Triggers> effects;

    /** Takes the writes in the order in which they run. */
    KeyScheduler(WriteContext context, List<Modification> writes) {
        this.context = context;
        this.catalog = context.catalog();
        this.keys = new GlobalKeys(context.placements());
        this.writes = writes;
        this.effects =
                writes.stream().map(write -> new Triggers(context, write)).toList();
    }

    /** Whether the shards cannot run some action, even if they get the statement whole. */
    boolean isNeededForActions() {
        return (canPostpone() && actionChangesShardKey())
                || !actedOnByRouter(false).isEmpty();
    }

    /** Whether a key could tell that the statement runs in stages. */
    boolean isNeededForStages() {
        return (canPostpone() && isCheckedEarly(false)) || !deferring(false).isEmpty();
    }

    KeySchedule plan(WriteLevel level) {
        boolean byRows = level == WriteLevel.ROW_BY_ROW;
        boolean postpones = canPostpone()
                && (isCheckedEarly(byRows)
                        || actionChangesShardKey()
                        || !actedOnByRouter(false).isEmpty());
        Set<Integer> referenced = postpones ? oids(removing()) : Set.of();
        return new KeySchedule(
                postpones ? oids(touched()) : Set.of(), referenced, actedOnByRouter(postpones), deferring(byRows));
    }

    private Stream<ForeignKey> removing() {
        return effects.stream().flatMap(each -> each.removing().stream());
    }

    private Stream<ForeignKey> touched() {
        return Stream.concat(removing(), effects.stream().flatMap(each -> each.referring().stream()));
    }

    private Set<Integer> oids(Stream<ForeignKey> found) {
        return found.filter(keys::isLocal).map(ForeignKey::oid).collect(Collectors.toSet());
    }

    private boolean canPostpone() {
        return touched().filter(keys::isLocal).allMatch(this::canCheck)
                && effects.stream()
                        .allMatch(each -> each.removing().stream().noneMatch(key -> mayChangePartition(each, key)));
    }

    /** The router's helpers compare keys by their text and equality, and read both tables as their owners. */
    private boolean canCheck(ForeignKey key) {
        return !mayForgeChanges(key)
                && !key.equalities().isEmpty()
                && key.equalities().stream()
                        .map(catalog::operator)
                        .allMatch(operator ->
                                operator.canMerge() || operator.name().equals("="))
                && canRead(catalog.relation(key.relation()), key.columns())
                && canRead(catalog.relation(key.referenced()), key.referencedColumns());
    }

    /** A member of this role can name the function that notes a change, and so could have the action run for any key. */
    private boolean mayForgeChanges(ForeignKey key) {
        String role = context.binder().role();
        return catalog.hasPrivilegesOf(role, "pg_read_all_data")
                && !catalog.hasPrivilegesOf(
                        role, catalog.relation(key.relation()).owner());
    }

    private boolean canRead(Relation table, List<String> columns) {
        return !table.isTemporary()
                && !catalog.isBoundByPolicies(table.owner(), table)
                && columns.stream()
                        .map(name -> catalog.baseType(
                                table.column(name).orElseThrow().type()))
                        .allMatch(type -> type.kind() == PgType.Kind.ENUM
                                || (type.kind() == PgType.Kind.BASE && !type.isArray()));
    }

    /** The router would take such an update for a delete, and run the wrong action. */
    private boolean mayChangePartition(Triggers write, ForeignKey key) {
        Relation referenced = catalog.relation(key.referenced());
        return keys.isLocal(key)
                && write.changed().stream()
                        .anyMatch(changed -> changed.table().kind() == Relation.Kind.PARTITIONED_TABLE
                                && changed.events().contains(Footprints.Event.UPDATE)
                                && catalog.withDescendants(changed.table()).contains(referenced));
    }

    private boolean isCheckedEarly(boolean byRows) {
        for (int index = 0; index < writes.size(); index++) {
            Modification write = writes.get(index);
            Triggers own = effects.get(index);
            boolean inSteps = byRows || hasSeveralActions(write);
            Set<Relation> later = changedFrom(inSteps ? index : index + 1);
            boolean removes =
                    own.removing().stream().anyMatch(key -> keys.isLocal(key) && (byRows || isAffected(key, later)));
            boolean refers = own.referring().stream()
                    .anyMatch(key -> keys.isLocal(key) && later.contains(root(key.referenced())));
            if (removes || refers || strandsReferrers(write)) {
                return true;
            }
        }
        return false;
    }

    private static boolean hasSeveralActions(Modification write) {
        return write instanceof Modification.Merge merge
                && merge.actions().stream()
                                .filter(when -> when.action() != Modification.Merge.Action.NOTHING)
                                .count()
                        > 1;
    }

    /** Any later step may read what an action has changed, in its functions or triggers. */
    private boolean isAffected(ForeignKey key, Set<Relation> later) {
        return !later.isEmpty()
                && (key.onDelete().changesRows()
                        || key.onUpdate().changesRows()
                        || later.contains(root(key.relation()))
                        || later.contains(root(key.referenced())));
    }

    /** Returns the roots of the tables that the writes from a position on change, with their actions and triggers. */
    private Set<Relation> changedFrom(int first) {
        return effects.stream()
                .skip(first)
                .flatMap(each -> Stream.concat(
                        each.changed().stream().map(Triggers.Changed::table),
                        each.fired().stream()
                                .filter(fired -> fired.trigger().precedesRow())
                                .flatMap(fired ->
                                        context
                                                .footprints()
                                                .ofTrigger(fired.part(), fired.trigger())
                                                .writes()
                                                .stream())))
                .map(catalog::root)
                .collect(Collectors.toSet());
    }

    private boolean strandsReferrers(Modification write) {
        WriteTarget target = context.target(write.target());
        return target.isRekeyedBy(write.updates()) && !MovePlanner.canFollow(context, write);
    }

    private boolean actionChangesShardKey() {
        return effects.stream().anyMatch(each -> each.rekeying().stream().anyMatch(keys::isLocal));
    }

    /**
     * Returns the tables whose code a shard cannot run under an action.
     *
     * @param postpones whether the router starts the actions of the shards' own keys anyway
     */
    private Set<Integer> actedOnByRouter(boolean postpones) {
        boolean startedByRouter = postpones || removing().anyMatch(key -> !keys.isLocal(key));
        Set<Integer> tables = new HashSet<>();
        for (Triggers each : effects) {
            each.changed().stream()
                    .filter(changed -> changed.byAction() && each.needsRouter(changed, startedByRouter))
                    .map(Triggers.Changed::table)
                    .filter(table -> !catalog.isBoundByPolicies(table.owner(), table))
                    .filter(table -> canPostpone()
                            || removing().noneMatch(key -> key.relation() == table.oid() && keys.isLocal(key)))
                    .forEach(table -> tables.add(table.oid()));
        }
        return tables;
    }

    private Set<Integer> deferring(boolean byRows) {
        Set<Integer> tables = new HashSet<>();
        for (int index = 0; index < writes.size(); index++) {
            Modification write = writes.get(index);
            Relation table = context.target(write.target()).relation();
            boolean continues =
                    byRows || hasSeveralActions(write) || changedFrom(index + 1).contains(catalog.root(table));
            if (continues && !(write instanceof Modification.Delete)) {
                catalog.withDescendants(table).stream()
                        .filter(part -> part.indexes().stream().anyMatch(Index::deferrable))
                        .forEach(part -> tables.add(part.oid()));
            }
        }
        return tables;
    }

    private Relation root(int table) {
        return catalog.root(catalog.relation(table));
    }
}
