package dev.neki.server.engine.query;

import dev.neki.eval.operator.SortedMerge;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.ArrayValue;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a route. They are merged if each shard returns them sorted, and otherwise passed on as they arrive or in the order of
 * the shards.
 */
final class FetchSource implements RowSource {
    private static final int FEW_KEYS = 100;
    private static final long ORDERED_BYTES = 256 << 10;

    private final Step.Fetch fetch;
    private final List<Column> columns;
    private final List<RowSource> inputs;
    private final boolean drained;
    private final QueryRun run;
    private final OperatorStatistics statistics;
    private final InputArrays arrays;
    private final Map<ShardRows, RowSource> sources = new HashMap<>();
    private final List<ShardRows> streams = new ArrayList<>();
    private @Nullable RowSource merged;
    private @Nullable ShardOrderBuffer<ShardRows> buffer;
    private @Nullable Function<List<RowSource>, RowSource> merge;
    private boolean keepsShardOrder;
    private boolean opened;
    private LongSupplier wanted = () -> Long.MAX_VALUE;
    private @Nullable Supplier<@Nullable RowBatch> batches;
    private @Nullable Function<RouteParameter, Bindings.Parameter> givenArrays;
    private int settingsSentAt = -1;

    FetchSource(
            Step.Fetch fetch,
            List<Column> columns,
            List<RowSource> inputs,
            boolean drained,
            QueryRun run,
            OperatorStatistics statistics) {
        this.fetch = fetch;
        this.columns = columns;
        this.inputs = inputs;
        this.drained = drained;
        this.run = run;
        this.statistics = statistics;
        this.arrays = new InputArrays(fetch, run);
        this.merge =
                fetch.order().isEmpty() ? null : shards -> new SortedMerge(shards, fetch.order(), run.evaluation());
    }

    static boolean readsComputed(Route route) {
        return route.parameters().stream().anyMatch(RouteParameter.Computed.class::isInstance);
    }

    static List<RouteParameter.Setting> settings(Route route) {
        return route.parameters().stream()
                .filter(RouteParameter.Setting.class::isInstance)
                .map(RouteParameter.Setting.class::cast)
                .toList();
    }

    ShardSelector selector() {
        return fetch.route().shards();
    }

    /** Returns the shards that may have rows, as far as the parameters that are known by now tell. */
    List<ShardId> shards() {
        boolean keysKnown = settings(fetch.route()).isEmpty() || selector() instanceof ShardSelector.AnyOf;
        return keysKnown ? run.select(selector()) : selector().candidates();
    }

    /** Has the shards' rows merged in another way than by the route's own keys. */
    FetchSource mergedBy(Function<List<RowSource>, RowSource> other) {
        merge = other;
        return this;
    }

    /** Has a small result come shard by shard, for a reader that may show the order of its rows. */
    void keepShardOrder() {
        keepsShardOrder = true;
    }

    /** Says how many rows will probably be read, which is asked when the first is. */
    FetchSource expecting(LongSupplier rows) {
        wanted = rows;
        return this;
    }

    /** Takes the values of the route's array parameters, in place of inputs. */
    FetchSource withArrays(Function<RouteParameter, Bindings.Parameter> values) {
        givenArrays = values;
        return this;
    }

    /** Runs the inputs, if there are any, and returns the call for each of these shards that has something to do. */
    List<ShardCall> calls(List<ShardId> shards) {
        arrays.fill(inputs, shards);
        List<ShardId> busy = fetch.followsInputs()
                ? shards.stream().filter(arrays::hasRowsFor).toList()
                : fetch.located() == null
                        ? shards
                        : run.narrowLate(fetch.located().index(), arrays.hashes(), shards);
        List<ShardCall> calls = (busy.isEmpty() ? shards.subList(0, 1) : busy)
                .stream().map(this::call).toList();
        statistics.requested(calls.size(), arrays.bytes());
        return calls;
    }

    private ShardCall call(ShardId shard) {
        Route route = fetch.route();
        List<Bindings.Parameter> parameters =
                RouteCalls.parameters(route, run.context(), parameter -> switch (parameter) {
                    case RouteParameter.Computed computed -> run.parameters().encoded(computed.number());
                    case RouteParameter.Setting setting -> run.lateValues().name(setting);
                    case RouteParameter.Permit permit -> Bindings.Parameter.permit(permit.subject());
                    default -> givenArrays == null ? arrays.value(shard, parameter) : givenArrays.apply(parameter);
                });
        Bindings bindings =
                new Bindings(parameters, columns.stream().map(Column::format).toList());
        return RouteCalls.call(route, shard, run.permits().on(shard, bindings), run.context())
                .with(ShardCall.Trait.IN_SNAPSHOT)
                .withIf(drained, ShardCall.Trait.DRAINED)
                .withIf(arrays.needOwnPlan() || hasManyKeys(), ShardCall.Trait.ONCE)
                .withIf(run.carriesHiddenRows(), ShardCall.Trait.SECRET)
                .withIf(run.carriesHiddenRows(), ShardCall.Trait.RUNS_USER_CODE)
                .withIf(run.writes(), ShardCall.Trait.WRITES);
    }

    /** A generic plan tests {@code = ANY ($1)} by going through the array for each row. A plan for this very array hashes it. */
    private boolean hasManyKeys() {
        return fetch.route().parameters().stream()
                .anyMatch(parameter -> parameter instanceof RouteParameter.Computed computed
                        && run.parameters().value(computed.number(), computed.type()) instanceof ArrayValue keys
                        && keys.elements().size() > FEW_KEYS);
    }

    /** Has one shard start on the route now, in place of those that the route names. */
    void startOn(ShardId shard) {
        read(run.openLate(calls(List.of(shard))));
        prefetch();
    }

    /** Lets the shards go on while the reader turns to other rows. */
    void prefetch() {
        streams.stream().filter(ShardRows::needsFetch).forEach(ShardRows::prefetch);
    }

    /** Takes the streams of its calls. */
    void read(List<ShardRows> opening) {
        opened = true;
        streams.addAll(opening);
        streams.forEach(
                stream -> sources.put(stream, new ShardSource(stream, streams, columns, run.context(), statistics)));
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        if (batches == null) {
            batches = start();
        }
        return batches.get();
    }

    private Supplier<@Nullable RowBatch> start() {
        if (!opened) {
            read(run.openLate(calls(
                    selector() instanceof ShardSelector.ByGlobalKey byKey
                            ? run.narrowLate(byKey.index(), byKey.hashes(run.parameters()), shards())
                            : shards())));
        }
        long limit = wanted.getAsLong();
        streams.forEach(stream -> stream.expect(limit));
        return run.streamBudget().meter(this::nextFromShards, limit);
    }

    private @Nullable RowBatch nextFromShards() {
        if (settingsSentAt != run.lateValues().rollbacks()) {
            settingsSentAt = run.lateValues().rollbacks();
            sendSettings();
        }
        run.context().checkCanceled();
        if (merged == null && merge != null && streams.size() > 1) {
            prefetch();
            merged = merge.apply(streams.stream().map(this::source).toList());
        }
        if (merged != null) {
            return merged.next();
        }
        if (buffer == null) {
            buffer = new ShardOrderBuffer<>(streams, keepsShardOrder ? ORDERED_BYTES : 0);
        }
        RowBatch next = buffer.poll(streams);
        while (next == null && !streams.isEmpty()) {
            ShardRows stream = streams.size() == 1
                    ? streams.getFirst()
                    : run.context().shards().awaitAny(streams);
            RowBatch batch = source(stream).next();
            if (batch == null) {
                streams.remove(stream);
            } else {
                buffer.add(stream, batch);
            }
            next = buffer.poll(streams);
        }
        return next;
    }

    /** Sends the values that were unknown when the route was bound, and drops the shards that they rule out. */
    private void sendSettings() {
        List<RouteParameter.Setting> settings = settings(fetch.route());
        if (settings.isEmpty()) {
            return;
        }
        if (streams.size() > 1 && merged == null) {
            List<ShardId> selected = run.select(fetch.route().shards());
            streams.removeIf(stream -> !selected.contains(stream.shard()));
        }
        run.lateValues().send(settings, streams.stream().map(ShardRows::shard).toList());
    }

    private RowSource source(ShardRows stream) {
        return Objects.requireNonNull(sources.get(stream));
    }

    @Override
    public void close() {
        opened = true;
        if (merged != null) {
            merged.close();
        }
        sources.values().forEach(RowSource::close);
        streams.clear();
        buffer = null;
        inputs.forEach(RowSource::close);
        arrays.close();
    }
}
