package dev.neki.server.engine.query;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.GlobalLookups;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Passes on the rows of each shard of a route as they come, and adds up the counts in their tags. */
public final class RouteRun implements StatementRun {
    private final ExecutionContext context;
    private final List<ShardRows> streams = new ArrayList<>();
    private final List<Column> columns;
    private @Nullable Supplier<List<ShardRows>> unstarted;
    private Runnable atEnd = () -> {};
    private String tag = "";
    private long count;

    private RouteRun(
            ExecutionContext context,
            Route route,
            Effects effects,
            List<ShardId> shards,
            @Nullable GlobalLookups lookups) {
        this.context = context;
        this.columns = columnsToTranslate(context);
        Bindings bindings = new Bindings(
                RouteCalls.parameters(route, context), context.bindings().resultFormats());
        List<ShardCall> calls = new ArrayList<>();
        for (ShardId shard : shards) {
            calls.add(RouteCalls.call(route, shard, bindings, context)
                    .with(Trait.IN_SNAPSHOT)
                    .withIf(effects.writes(), Trait.WRITES)
                    .withIf(context.frame().isDrained(), Trait.DRAINED));
        }
        if (lookups != null && !effects.writes()) {
            streams.addAll(Objects.requireNonNullElse(lookups.open(calls), List.of()));
        } else if (effects.writes() && shards.size() > 1) {
            if (!context.shards().hasTransactionSnapshot()) {
                boolean standardStrings = context.shards().standardConformingStrings();
                calls.replaceAll(call -> StartSignal.addTo(call, standardStrings));
            }
            unstarted = context.shards().writeTogether(calls);
        } else if (context.frame().isDrained() && shards.size() == 1) {
            // On one shard, Bind and Execute can go together, unless the client may do other things in between. The
            // read may use a replica only if it is the statement's first call, since earlier calls left their state on
            // the primary.
            boolean onlyReads = !effects.writes()
                    && !effects.locksRows()
                    && !effects.changesSession()
                    && context.shards().calls() == 0;
            streams.add(context.shards()
                    .start(calls.getFirst()
                            .withIf(onlyReads, Trait.WHOLE_READ)
                            .withIf(effects.writes(), Trait.LAST_WRITE)));
            streams.getFirst().awaitBound();
        } else if (effects.writes()) {
            unstarted = () -> List.of(context.shards().start(calls.getFirst().with(Trait.DRAINED)));
        } else {
            streams.addAll(context.shards().openTogether(calls));
        }
    }

    /** Starts a plan, or has its fallback started if the route will not do for these parameters.
     *
     * @param spread starts a route that goes to several shards
     */
    public static StatementRun start(
            RoutePlan plan,
            ExecutionContext context,
            Function<Plan, StatementRun> others,
            Function<Supplier<StatementRun>, StatementRun> spread) {
        List<ShardId> shards = shardsOf(plan, context);
        Plan fallback = plan.fallback();
        Supplier<StatementRun> route = () -> new RouteRun(context, plan.route(), plan.effects(), shards, null);
        if (shards.size() == 1) {
            return route.get();
        }
        Supplier<StatementRun> onAll = () -> fallback != null ? others.apply(fallback) : spread.apply(route);
        return GlobalLookups.of(plan.route().shards(), plan.effects(), context)
                .map(lookups -> byGlobalIndex(plan, lookups, context, onAll))
                .orElseGet(onAll);
    }

    /** Returns the shards that a plan's route selects. */
    public static List<ShardId> shardsOf(RoutePlan plan, ExecutionContext context) {
        ShardSelector selector = plan.route().shards();
        return selector instanceof ShardSelector.AnyOf any
                ? List.of(choose(any.candidates(), plan.effects(), context))
                : selector.select(context.arguments());
    }

    /** Starts a plan on the shards that global indexes name, if it can be run there. */
    private static @Nullable StatementRun byGlobalIndex(
            RoutePlan plan, GlobalLookups lookups, ExecutionContext context, Supplier<StatementRun> onAll) {
        if (plan.fallback() != null && lookups.shards().size() > 1) {
            return null;
        }
        if (UniqueKeyRead.canRun(plan, lookups, context)) {
            return new UniqueKeyRead(
                    new RouteRun(context, plan.route(), plan.effects(), lookups.shards(), null), lookups, onAll);
        }
        RouteRun run = new RouteRun(context, plan.route(), plan.effects(), lookups.shards(), lookups);
        if (!plan.effects().writes()) {
            if (!plan.effects().watched().isEmpty()) {
                run.atEnd = lookups::confirmWrite;
            }
            return run.streams.isEmpty() ? null : run;
        }
        // If a route that is correct on any set of shards has changed a row, it has found the row that was looked up.
        run.atEnd = () -> {
            if (run.count == 0 || plan.fallback() != null) {
                lookups.confirmWrite();
            }
        };
        return run;
    }

    private static List<Column> columnsToTranslate(ExecutionContext context) {
        List<Column> columns = new ArrayList<>();
        for (ColumnDescription column :
                Objects.requireNonNullElse(context.frame().columns(), List.<ColumnDescription>of())) {
            columns.add(new Column(column.typeOid(), context.bindings().resultFormat(columns.size())));
        }
        Catalog catalog = context.schema().catalog();
        return columns.stream().anyMatch(column -> EmbeddedOids.affects(column, catalog)) ? columns : List.of();
    }

    private static ShardId choose(List<ShardId> candidates, Effects effects, ExecutionContext context) {
        ShardId authoritative = context.schema().topology().authoritativeShard();
        return effects.changesSession() && candidates.contains(authoritative)
                ? authoritative
                : context.shards().preferred(candidates);
    }

    @Override
    public @Nullable RowBatch next() {
        Supplier<List<ShardRows>> write = unstarted;
        if (write != null) {
            unstarted = null;
            streams.addAll(write.get());
        }
        while (!streams.isEmpty()) {
            ShardRows stream =
                    streams.size() == 1 ? streams.getFirst() : context.shards().awaitAny(streams);
            RowBatch rows = stream.next();
            if (rows != null) {
                if (!columns.isEmpty()) {
                    EmbeddedOids.fromShard(stream.shard(), columns, context).translate(rows);
                }
                return rows;
            }
            tag = stream.tag();
            count += CommandTags.count(tag);
            streams.remove(stream);
            if (streams.isEmpty()) {
                atEnd.run();
            }
        }
        return null;
    }

    @Override
    public String tag(long rowsSent) {
        return CommandTags.withCount(tag, tag.startsWith("SELECT") ? rowsSent : count);
    }

    @Override
    public void close() {
        streams.forEach(ShardRows::close);
        streams.clear();
    }
}
