package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.write.RewrittenWrite;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RowStore;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One execution of a {@link RewrittenWrite}. It returns no row until all of the statements have run. */
public final class RewrittenRun implements StatementRun {
    private final RewrittenWrite plan;
    private final QueryRunner queries;
    private final ExecutionContext context;
    private final Function<Plan, StatementRun> parts;
    private @Nullable RowStore store;
    private @Nullable RowSource rows;
    private String tag;

    /** Takes what starts one statement, with its effects. */
    public RewrittenRun(
            RewrittenWrite plan, QueryRunner queries, ExecutionContext context, Function<Plan, StatementRun> parts) {
        this.plan = plan;
        this.queries = queries;
        this.context = context;
        this.parts = parts;
        this.tag = plan.emptyTag();
    }

    @Override
    public @Nullable RowBatch next() {
        if (rows == null) {
            RowStore result = queries.store(columns(), context);
            store = result;
            Plan onReplica = plan.onReplica();
            if (onReplica != null && ReplicationRole.isReplica(context)) {
                tag = run(onReplica, result);
            } else {
                runParts(result);
            }
            rows = result.open();
        }
        return rows.next();
    }

    @Override
    public String tag(long rowsSent) {
        return tag;
    }

    @Override
    public void close() {
        if (store != null) {
            store.close();
            store = null;
        }
    }

    private void runParts(RowStore result) {
        if (!context.shards().hasTransactionSnapshot()) {
            plan.locks().forEach(this::lock);
        }
        StatementShards shards = context.frame().shards();
        for (int index = 0; index < plan.parts().size(); index++) {
            RewrittenWrite.Part part = plan.parts().get(index);
            RewrittenWrite.AppliedRules applied = part.applied();
            shards.words().tellAllWrites(applied == null ? null : word(applied));
            String own = run(part.plan(), result);
            tag = index == plan.answering() ? own : tag;
            shards.words().tellAllWrites(null);
            // The next statement must see what this one has written.
            shards.snapshot().release();
            if (applied != null) {
                // A shard keeps the word until its next call, and one that the event loop relays would not replace it.
                shards.runAll(shards.written().stream()
                        .map(shard ->
                                ShardCall.read(shard, "SELECT", Bindings.NONE).with(ShardCall.Trait.DRAINED))
                        .toList());
            }
        }
    }

    /** Only the statement that answers the client has rows. */
    private String run(Plan part, RowStore result) {
        try (StatementRun run = parts.apply(part)) {
            for (RowBatch batch = run.next(); batch != null; batch = run.next()) {
                result.add(batch);
            }
            context.frame().shards().awaitWrites();
            return run.tag(result.rows());
        }
    }

    /** Locks one shard after another, in a fixed order, so that two such statements cannot deadlock across shards. */
    private void lock(RewrittenWrite.TableLock lock) {
        if (!lock.allowed()) {
            throw Refusals.toPostgres(WriteRefusals.lacksRight(
                    lock.table().name(),
                    "UPDATE, to lock it for the statements that rules make, unless under REPEATABLE READ"));
        }
        String sql = "LOCK TABLE " + Names.sql(lock.table()) + " IN SHARE ROW EXCLUSIVE MODE";
        lock.shards().forEach(shard -> context.shards().run(ShardCall.write(shard, sql, Bindings.NONE)));
    }

    /** Returns the word that {@code rules.sql} looks for. */
    private static String word(RewrittenWrite.AppliedRules applied) {
        Relation relation = applied.relation();
        return "rules_" + applied.event() + "_"
                + HexFormat.of().formatHex((relation.schema() + "." + relation.name()).getBytes(UTF_8));
    }

    private List<Column> columns() {
        List<Column> columns = new ArrayList<>();
        for (ColumnDescription column : requireNonNullElse(context.frame().columns(), List.<ColumnDescription>of())) {
            columns.add(new Column(column.typeOid(), context.bindings().resultFormat(columns.size())));
        }
        return columns;
    }
}
