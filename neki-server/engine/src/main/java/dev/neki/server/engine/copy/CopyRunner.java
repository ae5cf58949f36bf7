package dev.neki.server.engine.copy;

import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Fanout;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.InnerQuery;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.server.engine.sequence.Sequences;
import dev.neki.server.engine.sequence.ShardSequenceCalls;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;

/** Runs the COPY statements of all of a router's sessions. */
public final class CopyRunner {
    private final Sequences sequences;
    private final Path spillDirectory;

    public CopyRunner(Sequences sequences, Path spillDirectory) {
        this.sequences = sequences;
        this.spillDirectory = spillDirectory;
    }

    /** Runs a COPY to its end. */
    public StatementRun run(Copy copy, String sql, ExecutionContext context) {
        return StatementRuns.done(
                copy.query() == null ? ofTable(copy, sql, context) : ofQuery(copy, copy.query(), sql, context));
    }

    private String ofTable(Copy copy, String sql, ExecutionContext context) {
        CopyTarget target = CopyTarget.of(copy, context).orElse(null);
        if (target == null) {
            throw rejected(sql, context);
        }
        return copy.from() ? load(copy, target, sql, context) : export(copy, target, sql, context);
    }

    private String load(Copy copy, CopyTarget target, String sql, ExecutionContext context) {
        Relation table = target.table();
        Planner.checkWritable(table);
        if (!table.isTable() && table.kind() != Relation.Kind.VIEW) {
            throw rejected(sql, context);
        }
        Schema schema = context.schema();
        CopyOptions options = new CopyOptions(copy.options());
        PlanOptions planning =
                PlanOptions.of(context.searchPath(), context.currentUser(), List.of(), !context.isWholeTransaction());
        CopyPlan plan = Planner.of(schema.catalog(), schema.topology())
                .planCopy(table, target.columns(), options.defaultMarker() != null, copy.where(), planning);
        List<ShardId> shards = plan.placement().shards();
        boolean alone = shards.size() == 1 && plan.fills().isEmpty();
        if (copy.file() != null
                && !(alone && shards.equals(List.of(schema.topology().authoritativeShard())))) {
            throw needsClient();
        }
        if (plan.placement().placement() instanceof Placement.Sharded) {
            context.routing().checkFanout(Fanout.MULTI);
        }
        target.lock(context, true);
        context.readyClock(plan.effects().needs(), shards);
        if (plan.effects().changesSession()) {
            shards.forEach(context::changeSession);
        }
        if (plan.effects().notifies()) {
            context.mayNotify();
        }
        return ShardSequenceCalls.of(plan.effects().needs(), "", context)
                .during(() -> store(copy, plan, alone, sql, context));
    }

    /** Runs a COPY FROM, which its one shard may be able to do alone. */
    private String store(Copy copy, CopyPlan plan, boolean alone, String sql, ExecutionContext context) {
        CopyOptions options = new CopyOptions(copy.options());
        Relay relay = new Relay(context, plan.placement().shards().getFirst());
        Copy timed = new Copy(
                copy.table(), copy.columns(), null, true, copy.program(), copy.file(), copy.options(), plan.where());
        String text = timed.equals(copy) ? sql : timed.toSql();
        if (copy.file() != null) {
            return relay.onServer(CopyEncoding.forRelay(timed, text, context), text.equals(sql));
        }
        if (alone && (plan.timed().isEmpty() || options.isBinary()) && CopyEncoding.canRelay(options, context)) {
            String relayed = CopyEncoding.forRelay(timed, text, context);
            return relay.in(relayed, relayed.equals(sql));
        }
        Charset charset = CopyEncoding.of(options, context).orElseThrow(() -> rejected(sql, context));
        return "COPY " + new Load(context, copy, plan, charset, sequences.functions(context)).run(spillDirectory);
    }

    private static String export(Copy copy, CopyTarget target, String sql, ExecutionContext context) {
        Relation table = target.table();
        if (table.kind() != Relation.Kind.TABLE && table.kind() != Relation.Kind.MATERIALIZED_VIEW) {
            throw rejected(sql, context);
        }
        CopyOptions options = new CopyOptions(copy.options());
        ShardId authoritative = context.schema().topology().authoritativeShard();
        boolean alone = !(target.placement().placement() instanceof Placement.Sharded)
                && target.placement().shards().contains(authoritative)
                && !context.schema().catalog().isBoundByPolicies(context.currentUser(), table);
        if (!alone || (copy.file() == null && !CopyEncoding.canRelay(options, context))) {
            target.checkForceQuote(options);
            return ofQuery(copy, target.asQuery(), sql, context);
        }
        context.shards().lockFor(authoritative, "SELECT FROM ONLY " + target.sql());
        Relay relay = new Relay(context, authoritative);
        String text = CopyEncoding.forRelay(copy, sql, context);
        return copy.file() == null
                ? relay.out(
                        text,
                        text.equals(sql),
                        options.wireFormat(),
                        target.columns().size())
                : relay.onServer(text, text.equals(sql));
    }

    private static String ofQuery(Copy copy, Statement statement, String sql, ExecutionContext context) {
        InnerQuery query = context.query(statement, true);
        if (query.columns() == null) {
            throw rejected(sql, context);
        }
        if (copy.file() == null) {
            return "COPY " + new Export(context, new CopyOptions(copy.options()), query, copy.table() != null).run();
        }
        ShardId authoritative = context.schema().topology().authoritativeShard();
        if (!(context.plan(statement.toSql(), List.of()) instanceof RoutePlan plan
                && plan.route().verbatim()
                && !plan.effects().changesSession()
                && (plan.route().shards() instanceof ShardSelector.AnyOf any
                        ? any.candidates().contains(authoritative)
                        : plan.route().shards().select(Arguments.NONE).equals(List.of(authoritative))))) {
            throw needsClient();
        }
        context.shards().lockFor(authoritative, statement.toSql());
        String text = CopyEncoding.forRelay(copy, sql, context);
        return new Relay(context, authoritative).onServer(text, text.equals(sql));
    }

    /** Has Postgres raise its own error for a statement that cannot be right. */
    private static PostgresException rejected(String sql, ExecutionContext context) {
        ShardId authoritative = context.schema().topology().authoritativeShard();
        context.shards().copyIn(ShardCall.script(authoritative, sql).with(ShardCall.Trait.VERBATIM));
        return PostgresException.unsupported(
                "COPY is not supported for this relation", "Use INSERT, or COPY (SELECT …) TO.");
    }

    private static PostgresException needsClient() {
        return PostgresException.unsupported(
                "COPY with a file or a program on the server needs rows that the authoritative shard handles alone",
                "Use STDIN or STDOUT, or psql's \\copy.");
    }
}
