package dev.neki.server.engine.schema;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.footprint.PartialObjects;
import dev.neki.planner.footprint.PartialObjects.Gap;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Has each shard refuse stored code the views and policies that it cannot apply with its own rows, so that a fault in the analysis
 * of that code is an error and not a leak. Which objects get a guard from {@code hidden-rows.sql} depends on those objects and on
 * the topology, and not on the code that may try to use them.
 */
public final class HiddenRowGuards {
    private static final Selection<Relation> CANDIDATES = Selection.ofRelations(relation ->
            (relation.kind() == Relation.Kind.VIEW || !relation.policies().isEmpty())
                    && !relation.isTemporary()
                    && !relation.schema().equals(Placements.INTERNAL_SCHEMA)
                    && !relation.schema().startsWith("pg_"));

    private final Schema schema;
    private final PartialObjects partial;
    private final List<Guard> guards = new ArrayList<>();

    /**
     * One call that sets or removes the guards of an object.
     *
     * @param start the call up to the arguments that differ between shards
     * @param gaps one for each of those arguments
     * @param mayBeGuarded whether a shard may have a guard to remove
     */
    private record Guard(String start, List<Optional<Gap>> gaps, boolean mayBeGuarded) {
        boolean isNeeded() {
            return mayBeGuarded || gaps.stream().anyMatch(Optional::isPresent);
        }

        String statement(ShardId shard) {
            return gaps.stream()
                    .map(gap -> gap.filter(found -> found.shards().contains(shard))
                            .map(found -> Quoting.string(Names.sql(found.source())))
                            .orElse("NULL"))
                    .collect(Collectors.joining(", ", "SELECT pg_neki." + start + ", ", ");"));
        }
    }

    private HiddenRowGuards(Schema schema, List<Relation> relations, Set<Integer> former) {
        this.schema = schema;
        this.partial = new PartialObjects(schema.placements());
        relations.forEach(relation -> add(relation, former.contains(relation.oid())));
        guards.removeIf(guard -> !guard.isNeeded());
    }

    /** Returns the guards for shards that have none. */
    static HiddenRowGuards of(Schema schema) {
        return new HiddenRowGuards(
                schema, schema.topology().shards().size() == 1 ? List.of() : candidates(schema), Set.of());
    }

    /**
     * Returns the guards that a change may have affected. DDL stores a view or a policy without its guard. Successive catalogs
     * share the objects that have not changed, and only a new definition or placement can affect another object.
     */
    public static HiddenRowGuards ofChange(Schema before, Schema after) {
        if (before.topology().shards().size() == 1) {
            return of(after);
        }
        Map<Integer, Relation> former =
                candidates(before).stream().collect(Collectors.toMap(Relation::oid, Function.identity()));
        List<Relation> all = candidates(after);
        List<Relation> changed =
                all.stream().filter(relation -> !isShared(relation, former)).toList();
        boolean affectsOthers = !before.topology().equals(after.topology())
                || changed.stream()
                        .anyMatch(relation -> former.containsKey(relation.oid())
                                && !relation.hasDefinitionOf(former.get(relation.oid())))
                || (!all.isEmpty() && hasChangedFunction(before, after));
        return new HiddenRowGuards(after, affectsOthers ? all : changed, former.keySet());
    }

    /** Whether there is nothing to set or to remove. */
    public boolean isEmpty() {
        return guards.isEmpty();
    }

    /** Returns a superuser's statements for one shard. */
    public String script(ShardId shard) {
        return guards.stream().map(guard -> guard.statement(shard)).collect(Collectors.joining("\n"));
    }

    @SuppressWarnings("ReferenceEquality")
    private static boolean isShared(Relation relation, Map<Integer, Relation> former) {
        return former.get(relation.oid()) == relation;
    }

    private static boolean hasChangedFunction(Schema before, Schema after) {
        return Selection.USERS_FUNCTIONS.in(before.catalog()).stream()
                .anyMatch(function ->
                        !after.catalog().findFunction(function.oid()).equals(Optional.of(function)));
    }

    private static List<Relation> candidates(Schema schema) {
        return CANDIDATES.in(schema.catalog());
    }

    private void add(Relation relation, boolean mayBeGuarded) {
        String name = Quoting.string(Names.sql(relation));
        if (relation.kind() == Relation.Kind.VIEW) {
            guards.add(new Guard("guard_view(" + name, List.of(gapOf(relation)), mayBeGuarded));
        }
        for (Policy policy : relation.policies()) {
            guards.add(new Guard(
                    "guard_policy(" + name + ", " + Quoting.string(policy.name()),
                    List.of(
                            partial.ofPolicy(relation, policy.usingSql()),
                            partial.ofPolicy(relation, policy.checkSql())),
                    mayBeGuarded));
        }
    }

    /** A view that each shard can compute for its own rows shows a part of what it should, and never more. */
    private Optional<Gap> gapOf(Relation view) {
        return partial.ofView(view).flatMap(gap -> {
            List<ShardId> routed = routeOf(view);
            List<ShardId> rest = gap.shards().stream()
                    .filter(shard -> !routed.contains(shard))
                    .toList();
            return rest.isEmpty() ? Optional.empty() : Optional.of(new Gap(rest, gap.source()));
        });
    }

    /** Returns the shards whose rows of a view together are the view; none if the router must combine them. */
    private List<ShardId> routeOf(Relation view) {
        Planner planner = Planner.of(schema.catalog(), schema.topology());
        String query = "TABLE " + Names.sql(view);
        PlanOptions options = PlanOptions.of(List.of("$user", "public"), view.owner(), List.of(), false);
        try {
            return planner.plan(query, options) instanceof RoutePlan route && route.fallback() == null
                    ? planner.shards(query, options, List.of())
                    : List.of();
        } catch (BindException | RefusalException unplanned) {
            return List.of();
        }
    }
}
