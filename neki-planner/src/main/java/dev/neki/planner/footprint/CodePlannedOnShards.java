package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprints.Event;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the code of a relation through which its owner could see {@link HiddenRows}, although the router runs it: its policies
 * and rules, and if it has triggers, its defaults and its query. A shard still plans those with a statement, and planning calls IMMUTABLE functions, and STABLE ones to estimate a
 * condition. A shard may also test a rule's own condition before it finds that the rule is switched off.
 */
public record CodePlannedOnShards(Placements placements) {
    /** Whether a table, or a view that is written, has such code. */
    public boolean exposesHiddenRows(Relation table) {
        return (table.hasRules() || table.rowSecurity() || !table.triggers().isEmpty())
                && rows().restrict(table.owner())
                && AnyCaller.memo(placements)
                        .get(List.of(CodePlannedOnShards.class, table.oid()), Boolean.class, () -> find(table));
    }

    /** Whether the table's owner could see such rows if a shard applied its policies. */
    public boolean policiesReachHiddenRows(Relation table) {
        return rows().restrict(table.owner())
                && rows().areReachedBy(
                                reach -> reach.tables().policies(table, EnumSet.noneOf(Event.class)), table.owner());
    }

    private boolean find(Relation table) {
        return rows().areReachedBy(reach -> reach.tables().rules(table, EnumSet.allOf(Event.class)), table.owner())
                || table.policies().stream()
                        .anyMatch(policy -> conditionExposes(policy.usingSql(), policy.usingYields(), table.owner())
                                || conditionExposes(policy.checkSql(), policy.checkYields(), table.owner()))
                || (!table.triggers().isEmpty() && emptyWriteExposes(table));
    }

    /** The router fires statement triggers with a write of no rows. */
    private boolean emptyWriteExposes(Relation table) {
        return exposes(reach -> reach.tables().defaults(table, List.of()), false, table.owner())
                || (table.kind() == Relation.Kind.VIEW
                        && exposes(reach -> reach.tables().read(table, false), true, table.owner()));
    }

    /** Postgres estimates nothing inside the wrapper of a condition that yields to the router, except in its subqueries. */
    private boolean conditionExposes(@Nullable String sql, boolean yields, String owner) {
        if (sql == null) {
            return false;
        }
        Expression condition = Parser.parseExpression(sql);
        boolean isEstimated =
                !yields || !Trees.findAll(condition, Query.class).stream().allMatch(CodePlannedOnShards::isOneCall);
        return exposes(reach -> reach.byName(() -> List.of(condition)), isEstimated, owner);
    }

    private boolean exposes(Consumer<Reach> code, boolean isEstimated, String owner) {
        Exploration reached = new Exploration(false);
        AnyCaller.explore(placements, code, reached);
        return reached.routines().stream()
                .filter(ReachedCode::isUsersRoutine)
                .filter(routine -> runsWhilePlanning(routine, isEstimated))
                .anyMatch(routine -> rows().areReachedBy(routine, owner));
    }

    private static boolean runsWhilePlanning(PgFunction routine, boolean isEstimated) {
        return routine.volatility() == Volatility.IMMUTABLE
                || (isEstimated && routine.volatility() == Volatility.STABLE);
    }

    /** Whether a subquery is no more than {@code SELECT f()}, which has nothing to estimate. */
    private static boolean isOneCall(Query query) {
        return query instanceof Select select
                && select.equals(Select.of(select.items(), List.of(), null))
                && select.items().stream()
                        .allMatch(item -> item.expression() instanceof FunctionCall call
                                && call.arguments().isEmpty());
    }

    private HiddenRows rows() {
        return new HiddenRows(placements);
    }
}
