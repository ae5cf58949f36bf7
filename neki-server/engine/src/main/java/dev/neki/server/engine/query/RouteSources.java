package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.operator.KeyedPieces;
import dev.neki.eval.operator.RankedMerge;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.Step;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/** Builds what runs one route: once, or for each piece of its input. */
record RouteSources(SourceBuilder builder, QueryRun run, Operator operator, Step.Fetch fetch) {
    RowSource build(List<Need> needs, boolean drained) {
        List<Column> columns = builder.fetched(
                operator,
                new Needs(needs, run.parameters()).orders(fetch.order()).list());
        List<RowSource> inputs = inputs();
        return switch (fetch.pieces()) {
            case Step.Fetch.RowWise rowWise ->
                new PiecewiseFetch(
                        fetch,
                        columns,
                        inputs.getFirst(),
                        builder.wanted(),
                        run,
                        run.statistics(operator),
                        builder.areSequencesWatched());
            case Step.Fetch.Partitioned how ->
                new LazySource(columns, inputs, () -> partitioned(how, columns, inputs, drained));
            case Step.Fetch.Staged(Route staged) -> {
                LongSupplier wanted = builder.wanted();
                yield new LazySource(
                        columns,
                        inputs,
                        () -> new StagedFetch(operator, fetch, staged, columns, run)
                                .start(
                                        inputs.getFirst(),
                                        rows -> source(columns, List.of(rows), drained)
                                                .expecting(wanted)));
            }
            case null -> {
                boolean permitted = Permits.areNeededBy(fetch.route());
                FetchSource source = once(columns, inputs, drained || permitted);
                yield permitted && !drained ? stored(source) : source;
            }
        };
    }

    private FetchSource source(List<Column> columns, List<RowSource> inputs, boolean drained) {
        return new FetchSource(fetch, columns, inputs, drained, run, run.statistics(operator));
    }

    /** The pieces go to shards that the statement uses anyway, and to no more of them at once than its memory has room for. */
    private RowSource partitioned(
            Step.Fetch.Partitioned how, List<Column> columns, List<RowSource> inputs, boolean drained) {
        List<ShardId> shards = how.shards().stream()
                .filter(run::uses)
                .limit(run.writes() ? 1 : InputArrays.piecesAtOnce(run))
                .toList();
        KeyedPieces pieces = new KeyedPieces(
                inputs,
                how.keys(),
                InputArrays.pieceBytes(run),
                shards.size(),
                run.evaluation(),
                run.account(operator));
        return new PartitionedFetch(pieces, shards, columns, piece -> source(columns, piece, drained));
    }

    /** Builds the route beneath a merge, whose own requests come between the reads of its rows. */
    RowSource merged(Operator owner, Step.RankedMerge merge, List<Need> needs) {
        List<Column> columns = builder.fetched(
                operator,
                new Needs(needs, run.parameters())
                        .sends(merge.keys(), operator.fields())
                        .list());
        UnaryOperator<RowSource> ranker = keys -> builder.withRows(
                List.of(merge.reader()),
                keys,
                owner,
                ranking -> ranking.exactly(merge.ranker(), List.of(Format.BINARY), true));
        List<Integer> keys = merge.keys().stream().map(Step.SentField::field).toList();
        return run.measured(
                operator,
                once(columns, inputs(), false)
                        .mergedBy(shards -> new RankedMerge(shards, keys, ranker, run.account(owner))));
    }

    private List<RowSource> inputs() {
        List<RowSource> inputs = new ArrayList<>();
        for (Operator input : fetch.inputs()) {
            Needs needs = new Needs(InputArrays.needs(fetch, inputs.size()), run.parameters());
            if (fetch.pieces() instanceof Step.Fetch.Partitioned how) {
                how.keys().get(inputs.size()).forEach(needs::evaluates);
            }
            inputs.add(builder.build(input, needs.list(), !(fetch.pieces() instanceof Step.Fetch.RowWise)));
        }
        return inputs;
    }

    private FetchSource once(List<Column> columns, List<RowSource> inputs, boolean drained) {
        FetchSource source = source(columns, inputs, drained).expecting(builder.wanted());
        if (drained || builder.isBelowWindow()) {
            source.keepShardOrder();
        }
        if (!builder.isRepeated() && inputs.isEmpty() && !FetchSource.readsComputed(fetch.route())) {
            run.early().add(source);
        }
        return source;
    }

    /** Reads all rows at once, since the client's functions could fetch from a portal that is left half read. */
    private RowSource stored(RowSource source) {
        KeptRows rows = new KeptRows(source, run.account(operator));
        return rows.owning(new LazySource(
                source.columns(), List.of(), () -> rows.complete().read()));
    }
}
