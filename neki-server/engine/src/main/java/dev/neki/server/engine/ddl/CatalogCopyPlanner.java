package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.engine.context.PlanningContext;
import java.util.List;
import java.util.Optional;

/** Finds the tables that are made from the catalog, and that the authoritative shard can fill with no help from the router. */
public record CatalogCopyPlanner(PlanningContext context) {
    /** Whether the statement fills a table from a query that names a part of the catalog. */
    public boolean copiesCatalog(CreateTableAs create) {
        return create.withData()
                && !create.materializedView()
                && Trees.findAll(create.source(), TableRef.class).stream()
                        .flatMap(table -> context.names().relation(table.name()).stream())
                        .anyMatch(Relation::isSystem);
    }

    /**
     * Returns a plan to take the place of the usual one, if there is one.
     *
     * @param query the statement's query, with the router's own answers in place of the shard's
     */
    public Optional<DdlPlan> plan(DdlPlan.CreateAndInsert usual, Statement query) {
        try {
            return context.planPart(query) instanceof RoutePlan plan && needsOnlyAuthoritative(plan)
                    ? Optional.of(new DdlPlan.CreateFromCatalog(usual.create(), usual.temporary(), plan.route()))
                    : Optional.empty();
        } catch (RefusalException needsInterpreter) {
            return Optional.empty();
        }
    }

    private boolean needsOnlyAuthoritative(RoutePlan plan) {
        return plan.route().shards().candidates().equals(List.of(context.authoritative()))
                && !plan.effects().writes()
                && !plan.effects().changesSession()
                && plan.effects().needs().stream()
                        .allMatch(need ->
                                need == Requirement.TIME && !plan.route().verbatim());
    }
}
