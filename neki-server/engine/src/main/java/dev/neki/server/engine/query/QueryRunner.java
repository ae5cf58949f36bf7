package dev.neki.server.engine.query;

import dev.neki.eval.EvalException;
import dev.neki.eval.Format;
import dev.neki.eval.memory.MemoryPool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Step;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.sequence.Sequences;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs operator trees for all of a router's sessions. Errors come out as {@link PostgresException}. */
public final class QueryRunner {
    private final MemoryPool memory;
    private final Sequences sequences;
    private final Connectors connectors;

    public QueryRunner(MemoryPool memory, Sequences sequences, Connectors connectors) {
        this.connectors = connectors;
        this.memory = memory;
        this.sequences = sequences;
    }

    /** Takes the statement's snapshot, and returns its rows in the formats that the client asked for. */
    public StatementRun start(OperatorPlan plan, ExecutionContext context) {
        return start(plan, context, null);
    }

    /**
     * Runs a plan to its end, drops the rows, and returns its explanation with what each operator did.
     *
     * @param withEffects applies the plan's effects around its start
     */
    public Explanation analyze(
            OperatorPlan plan, ExecutionContext context, Function<Supplier<StatementRun>, StatementRun> withEffects) {
        IdentityHashMap<Operator, OperatorStatistics> statistics = new IdentityHashMap<>();
        try (StatementRun run = withEffects.apply(() -> start(plan, context, statistics))) {
            while (run.next() != null) {
                context.checkCanceled();
            }
        }
        return plan.explanation(operator ->
                statistics.getOrDefault(operator, new OperatorStatistics()).properties());
    }

    private StatementRun start(
            OperatorPlan plan,
            ExecutionContext context,
            @Nullable IdentityHashMap<Operator, OperatorStatistics> statistics) {
        List<Format> formats = IntStream.range(0, plan.root().fields().size())
                .mapToObj(context.bindings()::resultFormat)
                .toList();
        Effects effects = plan.effects();
        if (effects.needs().contains(Requirement.HELD_SNAPSHOT)) {
            // The plan may be the fallback of a route, whose own effects ask for none.
            context.holdSnapshot();
        }
        QueryRun run = new QueryRun(
                context,
                plan.forceSpill() ? memory.starved() : memory,
                sequences,
                connectors,
                effects.writes(),
                statistics);
        boolean holds = plan.readsLate() && effects.onlyReads();
        return run.start(plan.root(), formats, holds, context.frame().isDrained() || statistics != null, id -> {
            throw new IllegalArgumentException("only a write plan supplies rows");
        });
    }

    /**
     * Opens a tree that is part of a write. It leaves the transaction's isolation as it is.
     *
     * @param supplied gives the rows of a {@link Step.Supplied}; it is called before anything is read
     */
    public RowSource open(
            Operator root, ExecutionContext context, List<Format> formats, IntFunction<RowSource> supplied) {
        return new QueryRun(context, memory, sequences, connectors, false, null)
                .start(root, formats, false, false, supplied);
    }

    /** Returns what tells EXPLAIN about a plan's foreign scans. */
    public ForeignExplainer foreignScans(Plan plan, ExecutionContext context) {
        return new ForeignExplainer(plan, connectors, context);
    }

    /** Makes a place to keep rows, which the caller closes. */
    public RowStore store(List<Column> columns, ExecutionContext context) {
        return new RowStore(columns, memory.open(context::checkCanceled));
    }

    /** Returns an error of the evaluator as the client gets it. */
    public static PostgresException toPostgres(EvalException error) {
        return new PostgresException(
                Diagnostic.error(error.sqlState(), String.valueOf(error.getMessage()))
                        .withDetail(error.detail())
                        .withHint(error.hint()),
                error);
    }
}
