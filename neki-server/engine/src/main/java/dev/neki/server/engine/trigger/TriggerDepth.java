package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.Expression;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.TriggerCall;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How many triggers a session is running in the router, one inside the other. A shard knows nothing of those, so the router
 * answers {@code pg_trigger_depth()} itself, and refuses a statement in which a shard would.
 */
public final class TriggerDepth {
    static final String FUNCTION = "pg_trigger_depth";

    private static final Pattern UPPER_BOUND =
            Pattern.compile("\\(?(?:pg_catalog\\.)?pg_trigger_depth\\(\\) (<=?|=(?= 0)) (\\d{1,9})\\)?");

    private int depth;

    private TriggerDepth() {}

    static int of(ExecutionContext context) {
        return state(context).depth;
    }

    /** Runs a trigger one level deeper, unless its WHEN condition rules that out. Returns the row to go on with. */
    static Optional<String> fire(TriggerCall call, ExecutionContext context) {
        return admits(call, context)
                ? inside(context, () -> Optional.ofNullable(context.routines().fire(call)))
                : Optional.ofNullable(call.newRow() != null ? call.newRow() : call.oldRow());
    }

    /** Whether the present depth lets a trigger's WHEN condition hold. */
    static boolean admits(TriggerCall call, ExecutionContext context) {
        int depth = of(context);
        return depth == 0 || depth <= greatestDepth(call.trigger()).orElseThrow(TriggerDepth::refusal);
    }

    /** Runs work one level deeper. */
    static <T> T inside(ExecutionContext context, Supplier<T> work) {
        TriggerDepth state = state(context);
        state.depth++;
        try {
            return work.get();
        } finally {
            state.depth--;
        }
    }

    /**
     * Tells whether a statement inside a trigger must go row by row, because a trigger that a shard would run for it asks for the depth.
     * It refuses the statement if that would not help.
     */
    public static boolean needsRowByRow(Plan plan, ExecutionContext context) {
        if (of(context) == 0) {
            return false;
        }
        Catalog catalog = context.schema().catalog();
        boolean inFunction =
                catalog.derived(Askers.class, () -> Askers.in(catalog)).exist();
        boolean byRows = context.frame().invocation().origin() == Invocation.Origin.ROUTER_BY_ROWS;
        boolean inTrigger = plan.effects().writes()
                && plan.effects().tables().stream()
                        .flatMap(name -> catalog.relation(name.schema(), name.name()).stream())
                        .flatMap(table -> catalog.withDescendants(table).stream())
                        .flatMap(table -> table.triggers().stream())
                        .filter(trigger -> asks(trigger.definitionSql())
                                || asks(catalog.function(trigger.function()).body()))
                        .anyMatch(trigger -> !(byRows || diverts(plan, trigger))
                                || greatestDepth(trigger).isEmpty());
        if (inFunction || (inTrigger && byRows)) {
            throw refusal();
        }
        return inTrigger;
    }

    private static boolean diverts(Plan plan, Trigger trigger) {
        return plan instanceof TriggeredWrite triggered
                && (!trigger.precedesRow()
                        || (triggered.write() instanceof StagedWrite staged
                                && staged.stages().stream().anyMatch(Stage.RowByRow.class::isInstance)));
    }

    /**
     * Returns the greatest depth at which a trigger's condition can hold, if it asks for the depth only to bound it from
     * above. A shard, for which the depth is 0, then diverts all calls that are due, and some more.
     */
    private static OptionalInt greatestDepth(Trigger trigger) {
        String definition = trigger.definitionSql();
        int greatest = Integer.MAX_VALUE;
        if (definition == null || !asks(definition)) {
            return OptionalInt.of(greatest);
        }
        Expression condition =
                requireNonNull(((CreateTrigger) Parser.parse(definition).getFirst()).when());
        for (Expression term : condition instanceof And and ? and.operands() : List.of(condition)) {
            Matcher bound = UPPER_BOUND.matcher(term.toSql());
            if (bound.matches()) {
                greatest = Math.min(
                        greatest,
                        Integer.parseInt(bound.group(2)) - (bound.group(1).equals("<") ? 1 : 0));
            } else if (asks(term.toSql())) {
                return OptionalInt.empty();
            }
        }
        return OptionalInt.of(greatest);
    }

    /** Whether a catalog has functions that ask for the depth, apart from the triggers' own. */
    private record Askers(boolean exist) {
        static Askers in(Catalog catalog) {
            return new Askers(catalog.userObjects().functions().stream()
                    .anyMatch(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA)
                            && !TriggerPrologue.isIn(function)
                            && asks(function.body())));
        }
    }

    private static boolean asks(@Nullable String code) {
        return code != null && code.toLowerCase(Locale.ROOT).contains(FUNCTION);
    }

    private static TriggerDepth state(ExecutionContext context) {
        return context.sessionState(TriggerDepth.class, TriggerDepth::new);
    }

    private static PostgresException refusal() {
        return PostgresException.unsupported(
                "a shard cannot tell pg_trigger_depth() inside a trigger that the router runs",
                "Ask for it only in the function of that trigger, or in its condition as pg_trigger_depth() < 1.");
    }
}
