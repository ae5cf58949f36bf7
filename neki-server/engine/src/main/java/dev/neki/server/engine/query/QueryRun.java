package dev.neki.server.engine.query;

import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.Format;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.MemoryPool;
import dev.neki.eval.memory.Workspace;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.constraint.GlobalLookups;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.sequence.SequenceFunctions;
import dev.neki.server.engine.sequence.Sequences;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** What the operators of one execution share. */
final class QueryRun {
    private final ExecutionContext context;
    private final MemoryPool memory;
    private final Sequences sequences;
    private final boolean writes;
    private final @Nullable IdentityHashMap<Operator, OperatorStatistics> statistics;
    private final Workspace workspace;
    private final ParameterValues parameters;
    private final ForeignSources foreign;
    private final LateValues lateValues;
    private final EvalContext evaluation;
    private final EarlyRoutes early = new EarlyRoutes();
    private final Permits permits = new Permits();
    private final StreamBudget streamBudget = new StreamBudget();
    private final List<ShardId> usedShards = new ArrayList<>();
    private @Nullable SequenceFunctions sequenceFunctions;
    private boolean snapshotHeld;
    private boolean carriesHiddenRows;
    private int rowsLeftInBatch;

    /**
     * Prepares an execution.
     *
     * @param statistics where to count what each operator does, under EXPLAIN ANALYZE
     */
    QueryRun(
            ExecutionContext context,
            MemoryPool memory,
            Sequences sequences,
            Connectors connectors,
            boolean writes,
            @Nullable IdentityHashMap<Operator, OperatorStatistics> statistics) {
        this.context = context;
        this.memory = memory;
        this.sequences = sequences;
        this.writes = writes;
        this.statistics = statistics;
        this.workspace = memory.open(context::checkCanceled);
        this.parameters = new ParameterValues(context);
        this.foreign = new ForeignSources(this, connectors);
        this.lateValues = new LateValues(context.shards(), parameters);
        this.evaluation = context.evaluation().withParameters(parameters);
    }

    QueryRows start(
            Operator root,
            List<Format> formats,
            boolean holdsSnapshot,
            boolean drained,
            IntFunction<RowSource> supplied) {
        QueryRows rows = null;
        try {
            SourceBuilder builder = new SourceBuilder(this, supplied, false);
            rows = new QueryRows(builder.exactly(root, formats, drained), this::close);
            chooseShards(root);
            snapshotHeld = holdsSnapshot && context.shards().holdSnapshot(usedShards);
            if (carriesHiddenRows) {
                permits.prepare(usedShards, context.shards());
            }
            early.open(context, carriesHiddenRows);
            foreign.prepare();
            parameters.readClientValues();
            return rows;
        } catch (RuntimeException failure) {
            if (rows != null) {
                rows.close();
            }
            close();
            throw failure instanceof EvalException error ? QueryRunner.toPostgres(error) : failure;
        }
    }

    private void close() {
        lateValues.close();
        workspace.close();
    }

    /** Finds every shard that may be used, so that a route that can run anywhere runs on one of them. */
    private void chooseShards(Operator root) {
        List<Route> routes = root.steps(Step.Fetch.class).map(Step.Fetch::route).toList();
        carriesHiddenRows = routes.stream().anyMatch(Permits::areNeededBy);
        Set<ShardId> shards = new TreeSet<>();
        for (Route route : routes) {
            if (!(route.shards() instanceof ShardSelector.AnyOf)) {
                shards.addAll(
                        FetchSource.readsComputed(route)
                                        || !FetchSource.settings(route).isEmpty()
                                ? route.shards().candidates()
                                : route.shards().select(parameters));
            }
        }
        usedShards.addAll(shards);
        for (Route route : routes) {
            if (route.shards() instanceof ShardSelector.AnyOf any
                    && Collections.disjoint(any.candidates(), usedShards)) {
                usedShards.add(context.shards().preferred(any.candidates()));
            }
        }
    }

    boolean uses(ShardId shard) {
        return usedShards.contains(shard);
    }

    Permits permits() {
        return permits;
    }

    StreamBudget streamBudget() {
        return streamBudget;
    }

    EarlyRoutes early() {
        return early;
    }

    /** Opens the calls of a route that had to wait for other rows. */
    List<ShardRows> openLate(List<ShardCall> calls) {
        Shards shards = context.shards();
        return snapshotHeld || calls.size() == 1
                ? calls.stream().map(shards::start).toList()
                : shards.openTogether(calls);
    }

    /**
     * Narrows the shards of a route that has waited for its keys by a global index, if that may rule out half of them. One shard
     * is always left, since the route may give a row where none matches.
     *
     * @param hashes those of the keys, or null if they are unknown
     */
    List<ShardId> narrowLate(GlobalIndex index, @Nullable Collection<Long> hashes, List<ShardId> shards) {
        if (hashes == null
                || hashes.isEmpty()
                || 2 * hashes.size() > shards.size()
                || carriesHiddenRows
                || !snapshotHeld
                || !usedShards.containsAll(index.entries().shards())) {
            return shards;
        }
        return GlobalLookups.inHeldSnapshot(index, hashes, context)
                .map(found -> shards.stream().filter(found::contains).toList())
                .map(found -> found.isEmpty() ? List.of(context.shards().preferred(shards)) : found)
                .orElse(shards);
    }

    List<ShardId> select(ShardSelector selector) {
        if (selector instanceof ShardSelector.AnyOf any) {
            List<ShardId> inUse =
                    any.candidates().stream().filter(usedShards::contains).toList();
            return List.of(context.shards().preferred(inUse.isEmpty() ? any.candidates() : inUse));
        }
        return selector.select(parameters);
    }

    ExecutionContext context() {
        return context;
    }

    EvalContext evaluation() {
        return evaluation;
    }

    ParameterValues parameters() {
        return parameters;
    }

    LateValues lateValues() {
        return lateValues;
    }

    ForeignSources foreign() {
        return foreign;
    }

    MemoryPool memory() {
        return memory;
    }

    /** Whether the statement's calls may carry rows that the client has no right to see. */
    boolean carriesHiddenRows() {
        return carriesHiddenRows;
    }

    boolean writes() {
        return writes;
    }

    /** Returns how many rows of the current batch, this one included, have yet to pass the sequence calls. */
    int rowsLeftInBatch() {
        return rowsLeftInBatch;
    }

    void setRowsLeftInBatch(int rows) {
        rowsLeftInBatch = rows;
    }

    SequenceFunctions sequenceFunctions() {
        if (sequenceFunctions == null) {
            sequenceFunctions = sequences.functions(context);
        }
        return sequenceFunctions;
    }

    OperatorStatistics statistics(Operator operator) {
        return statistics == null
                ? new OperatorStatistics()
                : statistics.computeIfAbsent(operator, absent -> new OperatorStatistics());
    }

    RowSource measured(Operator operator, RowSource source) {
        return statistics == null ? source : statistics(operator).measure(source);
    }

    Account account(Operator operator) {
        return workspace.account(statistics(operator).usage());
    }
}
