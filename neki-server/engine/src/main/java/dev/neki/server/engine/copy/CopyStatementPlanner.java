package dev.neki.server.engine.copy;

import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.topology.Placement;
import java.util.List;

/** Chooses how a COPY statement runs. */
public record CopyStatementPlanner(PlanningContext context) {
    /** Plans a statement, or refuses it. */
    public CopyStatementPlan plan(Copy copy, String sql) {
        if (copy.query() != null) {
            return ofQuery(copy, copy.query(), sql);
        }
        return CopyTarget.of(copy, context.names())
                .filter(target -> !isDenied(copy, target))
                .map(target -> copy.from() ? into(copy, target, sql) : outOf(copy, target, sql))
                .orElseGet(() -> invalid(copy, sql));
    }

    /** Postgres computes the immutable calls in a condition before it finds the error, and those have not been analyzed. */
    private static CopyStatementPlan invalid(Copy copy, String sql) {
        return new CopyStatementPlan.Invalid(
                copy.where() == null ? sql : copy.withWhere(null).toSql());
    }

    /**
     * COPY checks privileges before row security and before it runs a program, and the statements that the router sends for it do
     * so after.
     */
    private boolean isDenied(Copy copy, CopyTarget target) {
        Catalog catalog = context.schema().catalog();
        String privilege = copy.from() ? "INSERT" : "SELECT";
        return (copy.file() != null || catalog.isBoundByPolicies(context.role(), target.table()))
                && target.columns().stream()
                        .anyMatch(column ->
                                !catalog.hasPrivilege(context.role(), target.table(), privilege, column.name()));
    }

    private CopyStatementPlan into(Copy copy, CopyTarget target, String sql) {
        Relation table = target.table();
        Planner.checkWritable(table);
        boolean takesRows = table.isTable()
                || table.kind() == Relation.Kind.FOREIGN_TABLE
                || table.triggers().stream()
                        .anyMatch(trigger -> trigger.timing() == Trigger.Timing.INSTEAD && trigger.onInsert());
        Catalog catalog = context.schema().catalog();
        if (!takesRows || catalog.isBoundByPolicies(context.role(), table)) {
            return invalid(copy, sql);
        }
        PlanOptions options =
                PlanOptions.of(context.searchPath(), context.role(), List.of(), !context.wholeTransaction());
        if (context.planner().copiesByInsert(table, copy.where(), options)) {
            InsertedRows.checkTriggers(target, catalog);
            return InsertedRows.isPlain(copy, target, catalog)
                    ? new CopyStatementPlan.ByInsert(copy, target)
                    : new CopyStatementPlan.Staged(copy, target);
        }
        CopyPlan rows = context.planner()
                .planCopy(
                        table,
                        target.columns(),
                        new CopyOptions(copy.options()).defaultMarker() != null,
                        copy.where(),
                        options);
        CopyStatementPlan.Into plan = new CopyStatementPlan.Into(copy, sql, target, rows);
        if (copy.file() != null
                && !(plan.needsOneShard() && rows.placement().shards().contains(context.authoritative()))) {
            return new CopyStatementPlan.Staged(copy, target);
        }
        return plan;
    }

    private CopyStatementPlan outOf(Copy copy, CopyTarget target, String sql) {
        Relation table = target.table();
        if (table.kind() != Relation.Kind.TABLE && table.kind() != Relation.Kind.MATERIALIZED_VIEW) {
            return new CopyStatementPlan.Invalid(sql);
        }
        if (!(target.placement().placement() instanceof Placement.Sharded)
                && target.placement().shards().contains(context.authoritative())
                && !context.schema().catalog().isBoundByPolicies(context.role(), table)) {
            return new CopyStatementPlan.OutOfAuthoritative(copy, sql, target);
        }
        target.checkForceQuote(new CopyOptions(copy.options()));
        return ofQuery(copy, target.asQuery(), sql);
    }

    private CopyStatementPlan ofQuery(Copy copy, Statement query, String sql) {
        if (copy.file() == null) {
            return new CopyStatementPlan.OutOfQuery(copy, sql, query);
        }
        if (query instanceof Modification write && write.returning() == null) {
            return new CopyStatementPlan.Invalid(sql);
        }
        return runsOnAuthoritative(query)
                ? new CopyStatementPlan.OutOnServer(copy, sql, query)
                : new CopyStatementPlan.OutOfQuery(copy, sql, query);
    }

    private boolean runsOnAuthoritative(Statement query) {
        return context.planPart(query) instanceof RoutePlan plan
                && plan.route().verbatim()
                && !plan.effects().changesSession()
                && (plan.route().shards() instanceof ShardSelector.AnyOf any
                        ? any.candidates().contains(context.authoritative())
                        : plan.route().shards().select(Arguments.NONE).equals(List.of(context.authoritative())));
    }
}
