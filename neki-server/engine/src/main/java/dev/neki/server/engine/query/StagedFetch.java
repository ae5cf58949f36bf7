package dev.neki.server.engine.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.Oid;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.Step;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.engine.batch.BinaryArray;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * Runs a route that needs all rows of its one input at once, even if they are more than the router can hold. Those then wait in a file, and go
 * to the shard a piece at a time, which keeps each array in a transaction-local setting until the route has read it.
 */
final class StagedFetch {
    private static final String PREFIX = "__neki.piece_";
    private static final String KEEP = "SELECT FROM pg_catalog.set_config($1, pg_catalog.concat($2), true)";
    private static final String FREE =
            "SELECT FROM pg_catalog.unnest($1) AS name WHERE pg_catalog.set_config(name, '', true) IS NULL";

    private static final int MIN_PIECE_BYTES = 16 * 1024;

    /** The pieces take the shard's memory. */
    private static final long MAX_BYTES = 1L << 30;

    private final Step.Fetch fetch;
    private final Route staged;
    private final List<Column> columns;
    private final QueryRun run;
    private final Operator operator;
    private final Shards shards;
    private final ShardId shard;
    private final List<String> settings = new ArrayList<>();

    /** For each array of the route, the settings that have its pieces. */
    private final Map<RouteParameter, BinaryArray> pieces = new HashMap<>();

    StagedFetch(Operator operator, Step.Fetch fetch, Route staged, List<Column> columns, QueryRun run) {
        this.operator = operator;
        this.fetch = fetch;
        this.staged = staged;
        this.columns = columns;
        this.run = run;
        this.shards = run.context().shards();
        this.shard = staged.shards().candidates().getFirst();
    }

    /**
     * Reads the input to its end, and returns the route's rows.
     *
     * @param atOnce runs the route in the usual way, for an input that is small enough
     */
    RowSource start(RowSource input, UnaryOperator<RowSource> atOnce) {
        Account account = run.account(operator);
        Spool rows = new Spool(input.columns(), account, (int) Math.max(MIN_PIECE_BYTES, InputArrays.pieceBytes(run)));
        for (RowReader reader = new RowReader(input); reader.advance(); ) {
            rows.add(reader.row());
            if (rows.bytes() > MAX_BYTES) {
                throw InputArrays.tooLarge(fetch, MAX_BYTES, "Read fewer rows or columns, or filter on the shard key.");
            }
        }
        input.close();
        return new QueryRows(
                rows.bytes() <= InputArrays.bytesAtOnce(run) ? atOnce.apply(rows.read()) : inPieces(rows),
                account::close);
    }

    /** The result is read whole, since another route may use the same settings, and a rollback to a savepoint may undo them. */
    private RowSource inPieces(Spool rows) {
        RowSource blocks = rows.read();
        for (RowBatch block = blocks.next(); block != null; block = blocks.next()) {
            keep(new GivenRows(blocks.columns(), List.of(block)));
        }
        FetchSource route = new FetchSource(
                        new Step.Fetch(staged, List.of(), List.of(), fetch.finishReason()),
                        columns,
                        List.of(),
                        true,
                        run,
                        run.statistics(operator))
                .withArrays(array -> Objects.requireNonNull(pieces.get(array)).toParameter(BinaryArray.TEXT_ARRAY));
        KeptRows result = new KeptRows(route, run.account(operator));
        try {
            result.complete();
        } finally {
            route.close();
        }
        BinaryArray names = new BinaryArray(Oid.TEXT);
        settings.forEach(name -> names.add(name.getBytes(UTF_8)));
        shards.run(call(FREE, List.of(names.toParameter(BinaryArray.TEXT_ARRAY))));
        return result.owning(result.read());
    }

    private void keep(RowSource piece) {
        try (InputArrays arrays = new InputArrays(fetch, run)) {
            arrays.fill(List.of(piece), List.of(shard));
            for (RouteParameter.InputColumn column : InputArrays.columns(fetch.route(), 0)) {
                TextRoundTrip.require(column.type(), run.context());
                String name = PREFIX + settings.size();
                settings.add(name);
                pieces.computeIfAbsent(column, absent -> new BinaryArray(Oid.TEXT))
                        .add(name.getBytes(UTF_8));
                shards.hideFromCaller(shard, name);
                shards.run(call(KEEP, List.of(Bindings.Parameter.text(Oid.TEXT, name), arrays.value(shard, column))));
                run.statistics(operator).requested(1, 0);
            }
            run.statistics(operator).requested(0, arrays.bytes());
        }
    }

    private ShardCall call(String sql, List<Bindings.Parameter> parameters) {
        return ShardCall.read(shard, sql, new Bindings(parameters, List.of())).with(ShardCall.Trait.DRAINED);
    }
}
