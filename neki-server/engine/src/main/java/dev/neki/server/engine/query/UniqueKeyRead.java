package dev.neki.server.engine.query;

import dev.neki.eval.row.RowBatch;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.Step;
import dev.neki.server.engine.constraint.GlobalLookups;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A read by a unique key, on the shard that the key's global index has named. If it finds a row, no other shard has one, so
 * the index need not be read again. If it finds none, the row may have moved meanwhile, which a second look at the index shows.
 */
public final class UniqueKeyRead implements StatementRun {
    private final GlobalLookups lookups;
    private final Supplier<StatementRun> onAllShards;
    private StatementRun run;
    private boolean confirmed;

    UniqueKeyRead(StatementRun onNamedShard, GlobalLookups lookups, Supplier<StatementRun> onAllShards) {
        this.run = onNamedShard;
        this.lookups = lookups;
        this.onAllShards = onAllShards;
    }

    static boolean canRun(RoutePlan plan, GlobalLookups lookups, ExecutionContext context) {
        return lookups.hasFoundOnlyRow()
                && suits(plan)
                && context.frame().isDrained()
                && context.frame().shards().snapshot().held() == null
                && !context.shards().hasTransactionSnapshot();
    }

    /** Whether a plan can be run again, and gives a row only on a shard that has the key. */
    public static boolean suits(RoutePlan plan) {
        return plan.effects().onlyReads()
                && !plan.effects().changesSession()
                && plan.effects().watched().isEmpty()
                && (plan.fallback() == null
                        || (plan.fallback() instanceof OperatorPlan general && makesNoRowOfNone(general.root())));
    }

    /** An aggregate, for one, gives a row even where no row has the key. */
    private static boolean makesNoRowOfNone(Operator operator) {
        Step step = operator.step();
        if (step instanceof Step.Fetch) {
            return step.inputs().isEmpty();
        }
        return (step instanceof Step.Filter
                        || step instanceof Step.Project
                        || step instanceof Step.Sort
                        || step instanceof Step.TopN
                        || step instanceof Step.Limit
                        || step instanceof Step.Distinct)
                && makesNoRowOfNone(step.inputs().getFirst());
    }

    @Override
    public @Nullable RowBatch next() {
        RowBatch rows = run.next();
        boolean missed = rows == null && !confirmed && !lookups.areUnchanged();
        confirmed = true;
        if (missed) {
            run.close();
            run = onAllShards.get();
            return run.next();
        }
        return rows;
    }

    @Override
    public String tag(long rowsSent) {
        return run.tag(rowsSent);
    }

    @Override
    public void close() {
        run.close();
    }
}
