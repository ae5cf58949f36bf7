package dev.neki.planner.footprint;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.ObjectChange;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.topology.Placement;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tells which statements a change of the schema or the topology must not overtake.
 *
 * <p>Postgres locks a statement's own tables at its start, but reads a function only when it is called, and a table in the
 * body only when that line runs. So a statement can come to run code that the router has not analyzed. A routine is
 * <em>outdated</em> if the shard that was right for it before the change may not be right for it afterwards.
 *
 * <pre>
 * RETURN $1   =>   RETURN $1 + 1                          any shard is still right
 * RETURN $1   =>   RETURN (SELECT count(*) FROM orders)   outdated
 * </pre>
 */
public record CodeChange(Placements before, Placements after) {
    /** These matter only where each copy of a reference table's row must get the same value. */
    private static final Set<Trait> DIFFER_BY_RUN =
            EnumSet.of(Trait.VOLATILE, Trait.CLOCK, Trait.ROUTER_CLOCK, Trait.ROUTER_STATEMENT_CLOCK);

    /** Through these, code can use any table without naming it. */
    private static final Selection<Relation> WITH_QUERIES = Selection.ofRelations(relation -> relation.viewSql() != null
            || relation.hasRules()
            || !relation.policies().isEmpty());

    /** Whether any routine is outdated. It reads only those that have changed, or that name something which may have. */
    public boolean outdatesAny() {
        List<PgFunction> routines = Selection.USERS_FUNCTIONS.in(before.catalog()).stream()
                .filter(ReachedCode::isUsersRoutine)
                .toList();
        if (routines.isEmpty() || after.topology().shards().size() == 1) {
            return false;
        }
        Set<String> names = changedNames();
        return routines.stream()
                .filter(routine -> isChanged(routine)
                        || names.stream().anyMatch(routine.body().toLowerCase(Locale.ROOT)::contains))
                .anyMatch(this::outdates);
    }

    /** Whether a statement that a shard is running may call an outdated routine. */
    public boolean outdates(Statement onShard) {
        return ReachedCode.of(onShard, before).usersRoutines().stream().anyMatch(this::outdates);
    }

    /** Does the same for a client's statement. The router runs a routine that has DDL, and plans each of its steps anew. */
    public boolean outdatesPartOf(Statement ofClient) {
        List<PgFunction> reached = ReachedCode.of(ofClient, before).usersRoutines();
        Set<PgFunction> onShards = new HashSet<>(reached);
        reached.stream()
                .map(routine -> ReachedCode.of(routine, before))
                .filter(code ->
                        code.footprint().has(Trait.DDL) || code.footprint().has(Trait.COMPUTED_SQL))
                .forEach(code -> onShards.removeAll(code.routines()));
        return onShards.stream().anyMatch(this::outdates);
    }

    private boolean outdates(PgFunction routine) {
        PgFunction current = after.catalog().findFunction(routine.oid()).orElse(null);
        if (current == null) {
            return false;
        }
        ReachedCode old = ReachedCode.of(routine, before);
        ReachedCode now = ReachedCode.of(current, after);
        return needsMore(old.footprint(), now.footprint())
                || (usesShardedTable(now.footprint()) && mayUseOtherKeys(old, now));
    }

    private boolean needsMore(Footprint old, Footprint now) {
        Set<Trait> added = new HashSet<>(now.traits());
        added.removeAll(old.traits());
        if (now.writes().stream().noneMatch(table -> after.of(table).placement() instanceof Placement.Reference)) {
            added.removeAll(DIFFER_BY_RUN);
        }
        return !added.isEmpty()
                || !old.reads().containsAll(now.reads())
                || !old.writes().containsAll(now.writes())
                || !old.settings().containsAll(now.settings())
                || tables(now).anyMatch(this::isPlacedAnew);
    }

    /** A routine that is merely added, such as a trigger's, and that uses no sharded table, has no say in the keys. */
    private boolean mayUseOtherKeys(ReachedCode old, ReachedCode now) {
        return !old.views().containsAll(now.views())
                || old.usersRoutines().stream().anyMatch(this::isChanged)
                || now.usersRoutines().stream()
                        .filter(routine -> !old.routines().contains(routine))
                        .anyMatch(routine ->
                                usesShardedTable(ReachedCode.of(routine, after).footprint()));
    }

    private boolean usesShardedTable(Footprint code) {
        return tables(code).anyMatch(table -> after.of(table).placement() instanceof Placement.Sharded);
    }

    private boolean isChanged(PgFunction routine) {
        return after.catalog()
                .findFunction(routine.oid())
                .filter(routine::equals)
                .isEmpty();
    }

    private boolean isPlacedAnew(Relation table) {
        return before.catalog()
                .findRelation(table.oid())
                .filter(old -> before.of(old).placement().equals(after.of(table).placement())
                        && keyNumbers(before, old).equals(keyNumbers(after, table)))
                .isEmpty();
    }

    /** Returns, in lower case, the names that may have another meaning. A body that has none of them has the same. */
    private Set<String> changedNames() {
        CatalogObjects old = before.catalog().userObjects();
        CatalogObjects now = after.catalog().userObjects();
        List<ObjectChange<Relation>> reread = ObjectChange.ofRelations(old, now);
        Stream<Relation> candidates = before.topology().equals(after.topology())
                ? afterChanges(reread).flatMap(table -> after.catalog().withDescendants(table).stream())
                : now.relations().stream();
        List<Relation> changed = candidates
                .filter(relation -> isPlacedAnew(relation)
                        || !before.catalog().relation(relation.oid()).hasDefinitionOf(relation))
                .toList();
        Stream<Relation> relations = changed.isEmpty() ? Stream.empty() : leadingTo(changed).stream();
        return Stream.of(
                        relations.map(Relation::name),
                        differing(ObjectChange.ofFunctions(before.catalog(), after.catalog()))
                                .filter(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA))
                                .map(PgFunction::name),
                        differing(ObjectChange.ofTypes(before.catalog(), after.catalog()))
                                .map(PgType::name),
                        added(old.operators(), now.operators()).map(PgOperator::name),
                        // Any body may use a cast without naming it.
                        added(old.casts(), now.casts()).map(cast -> ""))
                .flatMap(names -> names)
                // A body doubles the quotes in a name.
                .map(name -> name.toLowerCase(Locale.ROOT).replace("\"", "\"\""))
                .collect(Collectors.toSet());
    }

    /** Returns some relations, and those through which code may use one of them without naming it. */
    private Set<Relation> leadingTo(List<Relation> targets) {
        Deque<Relation> pending = new ArrayDeque<>(targets);
        pending.addAll(WITH_QUERIES.in(after.catalog()));
        Set<Relation> found = new HashSet<>();
        while (!pending.isEmpty()) {
            Relation next = pending.pop();
            if (found.add(next)) {
                Stream.concat(
                                next.parents().stream(),
                                next.foreignKeys().stream().map(ForeignKey::referenced))
                        .forEach(oid -> after.catalog().findRelation(oid).ifPresent(pending::add));
            }
        }
        return found;
    }

    private static List<Integer> keyNumbers(Placements placements, Relation table) {
        return placements.of(table).key().stream()
                .map(part -> part.column().number())
                .toList();
    }

    private static Stream<Relation> tables(Footprint code) {
        return Stream.concat(code.reads().stream(), code.writes().stream());
    }

    private static <T> Stream<T> differing(List<ObjectChange<T>> changes) {
        return afterChanges(changes.stream().filter(ObjectChange::differs).toList());
    }

    private static <T> Stream<T> afterChanges(List<ObjectChange<T>> changes) {
        return changes.stream().flatMap(change -> Stream.ofNullable(change.after()));
    }

    private static <T> Stream<T> added(Collection<T> old, Collection<T> now) {
        Set<T> known = new HashSet<>(old);
        return now.stream().filter(object -> !known.contains(object));
    }
}
