package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.RowBatch;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One execution of a {@link TriggeredWrite}. It returns no row until the AFTER triggers have run. */
public final class TriggeredRun implements StatementRun {
    private final TriggeredWrite plan;
    private final TriggerQueue queue;
    private final Function<TriggerQueue, StatementRun> write;
    private @Nullable StatementRun run;
    private boolean fired;

    /** Takes what starts the write itself, whose run does all its work before it gives a row. */
    public TriggeredRun(TriggeredWrite plan, ExecutionContext context, Function<TriggerQueue, StatementRun> write) {
        this.queue = new TriggerQueue(
                plan.targets(),
                plan.reached(),
                plan.keys(),
                plan.write().effects().maintenance(),
                context);
        this.plan = plan;
        this.write = write;
    }

    @Override
    public @Nullable RowBatch next() {
        if (run == null) {
            queue.open(plan);
            run = write.apply(queue);
        }
        RowBatch rows = run.next();
        if (!fired) {
            fired = true;
            queue.checkKeys();
            queue.close();
        }
        return rows;
    }

    @Override
    public String tag(long rowsSent) {
        return requireNonNull(run).tag(rowsSent);
    }

    @Override
    public void close() {
        if (run != null) {
            run.close();
        }
    }
}
