package dev.neki.planner.rewrite;

import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.cost.Estimates;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.Localities;
import dev.neki.planner.route.TenantKeys;
import dev.neki.planner.translate.Aggregates;
import dev.neki.planner.translate.Translator;
import dev.neki.planner.typing.Expressions;
import java.util.function.UnaryOperator;

/** What the steps that plan one statement share. Not thread-safe. */
public record Workspace(
        Catalog catalog,
        PlanOptions options,
        Ids ids,
        Expressions expressions,
        Footprints footprints,
        Localities localities,
        Estimates estimates,
        Translator translator,
        Aggregates aggregates,
        SideQueries sideQueries,
        Streams streams) {
    /** Starts on a statement. */
    public static Workspace of(
            Placements placements, Footprints footprints, PlanOptions options, BoundStatement statement) {
        Ids ids = statement.ids();
        Catalog catalog = placements.catalog();
        Localities localities = new Localities(
                placements,
                footprints,
                new TenantKeys(catalog, options, ids, statement.root()),
                options.sharesTime(placements.topology()));
        Estimates estimates = new Estimates(catalog, localities);
        Translator translator = new Translator(catalog);
        return new Workspace(
                catalog,
                options,
                ids,
                new Expressions(catalog),
                footprints,
                localities,
                estimates,
                translator,
                new Aggregates(translator),
                new SideQueries(
                        ids, localities, estimates, statement.parameters().size()),
                new Streams());
    }

    /**
     * Applies a rule from the leaves up, also in subqueries, to each node that no route can run whole and that reads no outer column.
     */
    Rel rewriteAboveRoutes(Rel rel, UnaryOperator<Rel> rule) {
        boolean closed = Trees.isClosed(rel);
        if (closed && localities.isRoutable(rel)) {
            return rel;
        }
        UnaryOperator<Rel> below = input -> rewriteAboveRoutes(input, rule);
        Rel mapped = rel.remap(below, scalar -> Conditions.mapSubqueries(scalar, below));
        return closed ? rule.apply(mapped) : mapped;
    }

    public BoundFootprints boundFootprints() {
        return new BoundFootprints(catalog, footprints);
    }
}
