package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.ExistingRows;
import dev.neki.planner.plan.write.KeySchedule;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.NestedActions;
import dev.neki.server.engine.constraint.StatementKeys;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RowStore;
import dev.neki.server.engine.query.TextRoundTrip;
import dev.neki.server.engine.trigger.TriggerQueue;
import dev.neki.topology.ShardId;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One execution of a {@link StagedWrite}. */
final class WriteRun implements StatementRun {
    /**
     * Each attempt keeps the locks of the previous one, so only rows that keep appearing, or have no key, can exhaust
     * this limit.
     */
    private static final int MAX_READS = 100;

    private final StagedWrite plan;
    private final QueryRunner queries;
    private final ExecutionContext context;
    private final BatchCalls calls;
    private final @Nullable TriggerQueue triggers;
    private final Map<Integer, RowStore> stores = new HashMap<>();

    /** A stage that runs for each row of another is one write, whose writer knows all of its earlier rows. */
    private final Map<Integer, RowByRowWriter> writers = new HashMap<>();

    private final StatementKeys keys;
    private final Set<StageOutput.StoredRow> stored = new HashSet<>();
    private @Nullable RowSource result;
    private long count;

    WriteRun(StagedWrite plan, QueryRunner queries, ExecutionContext context, @Nullable TriggerQueue triggers) {
        this.triggers = triggers;
        this.keys = triggers == null
                ? new StatementKeys(context, plan.effects().maintenance(), KeySchedule.USUAL, null)
                : triggers.keys();
        this.plan = plan;
        this.queries = queries;
        this.context = context;
        this.calls = new BatchCalls(context, null);
    }

    @Override
    public @Nullable RowBatch next() {
        if (result == null) {
            plan.sentAsText().forEach(type -> TextRoundTrip.require(type, context));
            for (Stage stage : plan.stages()) {
                runAsCommand(stage);
                if (isFollowedByOtherWork(stage)) {
                    keys.hold();
                }
            }
            if (triggers == null && keys.holdsChanges()) {
                keys.check(NestedActions.ALONE);
            }
            result = rowsOf(plan.result());
        }
        return result.next();
    }

    @Override
    public String tag(long rowsSent) {
        return plan.command() + " " + (plan.command().equals("SELECT") ? rowsSent : count);
    }

    @Override
    public void close() {
        stores.values().forEach(RowStore::close);
        stores.clear();
    }

    /** Whether a later stage may meet the keys that a batched one has changed, or run statements that would check them. */
    private boolean isFollowedByOtherWork(Stage stage) {
        return (stage instanceof Stage.Keyed || stage instanceof Stage.Pushed)
                && stage.id() != plan.stages().getLast().id()
                && (plan.repeatsTable() || plan.effects().needs().contains(Requirement.ROUTINE_CALLS));
    }

    /** A read-only transaction rejects a stage under its own name, such as SELECT FOR UPDATE, and not the client's. */
    private void runAsCommand(Stage stage) {
        try {
            run(stage, open(last(stage)));
        } catch (PostgresException failure) {
            Diagnostic error = failure.diagnostic();
            boolean rejectsStage = error.sqlState().equals(SqlState.READ_ONLY_SQL_TRANSACTION)
                    && error.field(Diagnostic.Field.WHERE) == null
                    && error.message().startsWith("cannot execute ")
                    && error.message().endsWith(" in a read-only transaction");
            if (!rejectsStage) {
                throw failure;
            }
            String command = plan.command().replace(" 0", "");
            throw error.withMessage("cannot execute " + command + " in a read-only transaction")
                    .toException();
        }
    }

    private static Stage last(Stage stage) {
        return stage instanceof Stage.RowByRow rows ? rows.last() : stage;
    }

    /** Makes the place for a stage's rows, instead of any that it has had. */
    private StageOutput open(Stage stage) {
        List<Column> columns = IntStream.range(0, stage.types().size())
                .mapToObj(field -> new Column(
                        stage.types().get(field),
                        stage.id() == plan.result() ? context.bindings().resultFormat(field) : Format.BINARY))
                .toList();
        StageOutput output = new StageOutput(columns, queries.store(columns, context), stored, context);
        RowStore former = stores.put(stage.id(), output.store());
        if (former != null) {
            former.close();
        }
        return output;
    }

    /** Takes the place for the rows of the stage, or of the last one that runs after each of its rows. */
    private void run(Stage stage, StageOutput output) {
        long rows = EarlyForeignKeyChecks.refusingViolations(
                plan.splitKeys().getOrDefault(stage.id(), Set.of()), () -> execute(stage, output));

        count += stage.id() == plan.counted() ? rows : 0;
    }

    private long execute(Stage stage, StageOutput output) {
        return switch (stage) {
            case Stage.Read read -> read(read.source(), output.formats(), output.store());
            case Stage.CheckView check -> {
                check(check);
                yield 0;
            }
            case Stage.Refused refused -> throw PostgresException.unsupported(refused.message(), refused.hint());
            case Stage.OneRowOnly one -> {
                if (Objects.requireNonNull(stores.get(one.of())).rows() > 1) {
                    throw PostgresException.unsupported(one.message(), one.hint());
                }
                yield 0;
            }
            case Stage.Pushed pushed -> push(pushed.route(), output);
            case Stage.Keyed keyed ->
                withSource(
                        keyed,
                        calls,
                        source -> new KeyedWriter(calls, keyed, output, new OneShotWrite(plan, context), triggers)
                                .write(source.open()));
            case Stage.RowByRow rows -> write(rows, output);
            case Stage.InsteadOf instead -> {
                try (RowStore source = queries.store(binaryColumns(instead.source()), context)) {
                    read(
                            instead.source(),
                            Collections.nCopies(instead.source().fields().size(), Format.BINARY),
                            source);
                    RowQueries ofRows = new RowQueries(queries, context, instead.source(), this::rowsOf);
                    yield new InsteadOfWriter(instead, ofRows, Objects.requireNonNull(triggers), output)
                            .write(source.open());
                }
            }
        };
    }

    private long write(Stage.RowByRow stage, StageOutput whole) {
        List<Stage> later = stage.afterEachRow();
        RowByRowWriter.Turn turn = write -> {
            long affected = write.applyAsLong(later.isEmpty() ? whole : open(stage));
            for (int index = 0; index < later.size(); index++) {
                run(later.get(index), index == later.size() - 1 ? whole : open(last(later.get(index))));
            }
            return affected;
        };
        RowByRowWriter writer = writers.computeIfAbsent(stage.id(), first -> writerOf(stage));
        return withSource(stage.write(), writer.calls(), source -> writer.write(source, turn));
    }

    private RowByRowWriter writerOf(Stage.RowByRow stage) {
        RowQueries ofRows = new RowQueries(queries, context, stage.write().source(), this::rowsOf);
        RouterPolicies policies =
                stage.policies() == null ? null : new RouterPolicies(stage.table(), stage.policies(), context, ofRows);
        return new RowByRowWriter(new BatchCalls(context, policies), ofRows, stage, triggers, keys);
    }

    static List<Column> binaryColumns(Operator source) {
        return source.fields().stream()
                .map(field -> new Column(field.type(), Format.BINARY))
                .toList();
    }

    private void check(Stage.CheckView check) {
        int width = check.types().size();
        try (RowSource rows =
                queries.open(check.source(), context, Collections.nCopies(width, Format.TEXT), this::rowsOf)) {
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                if (batch.count() > 0) {
                    Row row = new Row(width);
                    row.point(batch.bytes(), batch.start());
                    throw CheckOptionViolation.of(check.view(), row);
                }
            }
        }
    }

    private long read(Operator source, List<Format> formats, RowStore store) {
        try (RowSource rows = queries.open(source, context, formats, this::rowsOf)) {
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                store.add(batch);
            }
        }
        return store.rows();
    }

    /** Runs on one shard after another, in a fixed order, so that two such statements cannot deadlock across shards. */
    private long push(Route route, StageOutput output) {
        long affected = 0;
        for (ShardId shard : route.shards().select(BoundArguments.of(context.bindings()))) {
            try (ShardRows rows =
                    context.shards().start(calls.write(shard, route, new RowBuffer(0), List.of(), output.formats()))) {
                for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                    output.translate(shard, batch);
                    output.store().add(batch);
                }
                affected += CommandTags.count(rows.tag());
            }
        }
        return affected;
    }

    /** The source is read to its end first, so that it never sees a row that this statement has written. */
    private long withSource(Stage.Keyed stage, BatchCalls locking, ToLongFunction<RowStore> write) {
        List<Column> columns = binaryColumns(stage.source());
        ExistingRows existing = stage.existing();
        for (int attempt = 0; attempt < MAX_READS; attempt++) {
            try (RowStore source = queries.store(columns, context)) {
                read(stage.source(), Collections.nCopies(columns.size(), Format.BINARY), source);
                if (existing == null
                        || existing.lock() == null
                        || new RowLocks(locking, existing, existing.lock()).confirm(source.open())) {
                    return write.applyAsLong(source);
                }
            }
        }
        throw Diagnostic.error(
                        SqlState.SERIALIZATION_FAILURE,
                        "could not serialize access to \"" + stage.table() + "\" due to concurrent update")
                .withDetail("The rows to change were read " + MAX_READS
                        + " times, and each time one of them could not be locked as it was read.")
                .toException();
    }

    private RowSource rowsOf(int stage) {
        return Objects.requireNonNull(stores.get(stage)).open();
    }
}
