package dev.neki.planner.footprint;

import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.topology.ShardId;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tells what a role would gain if a shard ran other code than the router has analyzed. That can happen, since a function's
 * body looks its names up as it runs, and the search path or the catalog may have changed by then.
 *
 * <p>A role is <em>restricted</em> if another role has a view, a policy, a SECURITY DEFINER function or a trigger that not
 * every shard can run. For such a role, code is <em>sensitive</em> if it may reach one of those under some search path.
 */
public record HiddenRows(Placements placements) {
    /** Whether something stands between this role and some rows, and only the router can apply it. */
    public boolean restrict(String role) {
        return !catalog().isSuperuser(role)
                && placements.topology().shards().size() > 1
                && AnyCaller.memo(placements)
                        .get(List.of("restricted", role), Boolean.class, () -> findRestriction(role));
    }

    /** Whether a change of the catalog has made or altered code that is sensitive for this role. */
    public boolean areReachedAnew(CatalogObjects before, String role) {
        Stream<Integer> behindSymbols = Stream.concat(
                changed(before, CatalogObjects::operators).map(PgOperator::function),
                changed(before, CatalogObjects::casts).map(PgCast::function));
        Stream<PgFunction> functions = Stream.concat(
                changed(before, CatalogObjects::functions).filter(function -> isUsers(function.schema())),
                behindSymbols.flatMap(oid -> catalog().findFunction(oid).stream()));
        return functions.anyMatch(function -> areReachedBy(function, role))
                || changed(before, CatalogObjects::relations, HiddenRows::codeOf)
                        .filter(relation -> isUsers(relation.schema()))
                        .anyMatch(relation -> areReachedBy(reach -> use(relation, reach), role))
                || changed(before, CatalogObjects::types)
                        .map(PgType::defaultSql)
                        .anyMatch(sql -> sql != null && areReachedBy(reach -> reach.expression(sql), role));
    }

    boolean areReachedBy(PgFunction function, String role) {
        return isSensitive(
                of(List.of("call", function.oid()), reach -> reach.routines().function(function)), role);
    }

    boolean areReachedBy(Consumer<Reach> code, String role) {
        return isSensitive(AnyCaller.explore(placements, code), role);
    }

    /** SQL that cannot be read may reach anything. DDL includes the helper that notes a trigger's event. */
    private boolean isSensitive(Footprint code, String role) {
        return Stream.of(Trait.UNREADABLE, Trait.DDL, Trait.OTHERS_CURSORS).anyMatch(code::has)
                || (code.mayShowHiddenRows(placements)
                        && code.reads().stream().anyMatch(table -> !catalog().hasPrivilegesOf(role, table.owner())));
    }

    private boolean findRestriction(String role) {
        CatalogObjects objects = catalog().userObjects();
        return objects.relations().stream()
                        .filter(relation ->
                                isUsers(relation.schema()) && !catalog().hasPrivilegesOf(role, relation.owner()))
                        .anyMatch(this::needsRouter)
                || objects.functions().stream()
                        .filter(function -> isUsers(function.schema()))
                        .filter(function ->
                                function.definer() != null && !catalog().hasPrivilegesOf(role, function.definer()))
                        .anyMatch(function -> of(
                                        List.of("call", function.oid()),
                                        reach -> reach.routines().function(function))
                                .mayShowHiddenRows(placements));
    }

    private boolean needsRouter(Relation relation) {
        List<ShardId> shards = placements.of(relation).shards();
        Footprint use = of(List.of("use", relation.oid()), reach -> {
            reach.tables().read(relation, true);
            reach.tables().consequences(relation, EnumSet.allOf(Event.class));
        });
        return use.mayShowHiddenRows(placements)
                || (!relation.triggers().isEmpty()
                        && !use.hosts(placements, shards).equals(shards));
    }

    private static void use(Relation relation, Reach reach) {
        reach.tables().read(relation, false);
        reach.tables().write(relation, EnumSet.allOf(Event.class), false);
        reach.tables().defaults(relation, List.of());
    }

    private <T> Stream<T> changed(CatalogObjects before, Function<CatalogObjects, List<T>> kind) {
        return changed(before, kind, object -> object);
    }

    private <T> Stream<T> changed(
            CatalogObjects before, Function<CatalogObjects, List<T>> kind, Function<T, Object> content) {
        Set<Object> known = kind.apply(before).stream().map(content).collect(Collectors.toSet());
        return kind.apply(catalog().userObjects()).stream().filter(object -> !known.contains(content.apply(object)));
    }

    /** Returns what decides which code a use of a relation runs, and by which name. Relations themselves are equal by OID. */
    private static Object codeOf(Relation relation) {
        return Arrays.asList(
                relation.oid(),
                relation.schema(),
                relation.name(),
                relation.viewSql(),
                relation.parents(),
                relation.foreignKeys(),
                relation.triggers(),
                relation.rules(),
                relation.policies(),
                relation.forceRowSecurity(),
                relation.columns().stream()
                        .map(Attribute::defaultSql)
                        .filter(Objects::nonNull)
                        .toList());
    }

    private Footprint of(Object key, Consumer<Reach> code) {
        return AnyCaller.memo(placements).get(key, Footprint.class, () -> AnyCaller.explore(placements, code));
    }

    private static boolean isUsers(String schema) {
        return !schema.equals(Placements.INTERNAL_SCHEMA);
    }

    private Catalog catalog() {
        return placements.catalog();
    }
}
