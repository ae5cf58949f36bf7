package dev.neki.server.engine.sessioncommand;

import dev.neki.parser.ast.SessionStatement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.constraint.PendingKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.SessionLocals;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.notification.Notifications;
import dev.neki.server.engine.pinning.PinnedConnections;
import dev.neki.server.engine.plan.CommandPlan;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatements;
import dev.neki.server.engine.plancache.Preparer;
import dev.neki.server.engine.portal.Portals;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.trigger.DeferredTriggers;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Runs one session's {@link CommandPlan}s. */
public final class CommandRunner {
    private final SessionShards shards;
    private final TransactionBlock block;
    private final SessionSettings settings;
    private final SessionSchema schema;
    private final PinnedConnections pins;
    private final Notifications notifications;
    private final Portals portals;
    private final NamedStatements statements;
    private final Preparer preparer;
    private final SessionLocals locals;

    public CommandRunner(
            SessionShards shards,
            TransactionBlock block,
            SessionSettings settings,
            SessionSchema schema,
            PinnedConnections pins,
            Notifications notifications,
            Portals portals,
            NamedStatements statements,
            Preparer preparer,
            SessionLocals locals) {
        this.shards = shards;
        this.block = block;
        this.settings = settings;
        this.schema = schema;
        this.pins = pins;
        this.notifications = notifications;
        this.portals = portals;
        this.statements = statements;
        this.preparer = preparer;
        this.locals = locals;
    }

    /** Starts a plan. The executor runs the statements that EXECUTE and DECLARE hold. */
    public StatementRun start(CommandPlan plan, ExecutionContext context, Executor executor) {
        return switch (plan) {
            case CommandPlan.TransactionControl control -> StatementRuns.done(block.run(control.statement()));
            case CommandPlan.Setting setting -> settingStatements(context).run(setting.statement());
            case CommandPlan.SetConfig config ->
                new SetConfigRun(shards, settings, settingStatements(context), context).run(config.calls());
            case CommandPlan.CursorCommand cursor ->
                new CursorStatements(shards, portals, preparer, executor, context)
                        .run(cursor.statement(), cursor.sql());
            case CommandPlan.WriteAtCursor write ->
                new PositionedWrite(portals, context).start(write.write(), write.cursor());
            case CommandPlan.WithPrepared with ->
                preparedStatements(context, executor).inPlaceOfExecute(with.outer(), with.execute());
            case CommandPlan.ExportSnapshot export -> SharedSnapshots.export(export.query(), context);
            case CommandPlan.SessionCommand command -> run(command.statement(), command.sql(), context, executor);
        };
    }

    private StatementRun run(SessionStatement statement, String sql, ExecutionContext context, Executor executor) {
        return switch (statement) {
            case SessionStatement.Show show -> settingStatements(context).show(show.name(), sql);
            case SessionStatement.Prepare prepare ->
                preparedStatements(context, executor).prepare(prepare, sql);
            case SessionStatement.Execute execute ->
                preparedStatements(context, executor).execute(execute);
            case SessionStatement.Deallocate deallocate ->
                preparedStatements(context, executor).drop(deallocate);
            case SessionStatement.Discard discard -> discard(discard.target(), context);
            case SessionStatement.SetConstraints constraints -> setConstraints(constraints, context);
            case SessionStatement.Listen listen -> {
                notifications.listen(listen.channel());
                yield StatementRuns.done("LISTEN");
            }
            case SessionStatement.Unlisten unlisten -> {
                notifications.unlisten(unlisten.channel());
                yield StatementRuns.done("UNLISTEN");
            }
            case SessionStatement.Notify notify ->
                StatementRuns.of(context.shards()
                        .run(ShardCall.script(shards.authoritative(), sql)
                                .with(Trait.NO_SNAPSHOT)
                                .with(Trait.WRITES)));
            case SessionStatement.Load load -> load(sql, context);
        };
    }

    /** Returns what applies the SET clauses and the rights of the routines that a statement calls. */
    public RoutineScopes routineScopes(ExecutionContext context) {
        return new RoutineScopes(settingStatements(context), portals);
    }

    private SettingStatements settingStatements(ExecutionContext context) {
        return new SettingStatements(
                shards,
                settings,
                block,
                schema,
                pins,
                new KnownSettings(shards.transaction(), settings, block, schema, locals),
                context);
    }

    private PreparedStatements preparedStatements(ExecutionContext context, Executor executor) {
        return new PreparedStatements(statements, preparer, executor, context);
    }

    /** A library cannot be unloaded, so the session keeps a connection to each shard, which closes when it ends. */
    private StatementRun load(String sql, ExecutionContext context) {
        List<ShardId> all = context.schema().topology().shards();
        context.shards().connect(all);
        runOnEach(all, sql, context);
        pins.keepToTheEnd(all);
        return StatementRuns.done("LOAD");
    }

    private StatementRun setConstraints(SessionStatement.SetConstraints statement, ExecutionContext context) {
        if (!block.inBlock()) {
            context.client()
                    .notice(Diagnostic.warning(
                            SqlState.NO_ACTIVE_SQL_TRANSACTION,
                            "SET CONSTRAINTS can only be used in transaction blocks"));
        }
        String sql = statement.toSql();
        Set<ShardId> joined = new TreeSet<>(shards.transaction().joinedShards());
        joined.add(shards.authoritative());
        runOnEach(joined, sql, context);
        shards.transaction().replay(sql);
        PendingKeys.constraintsSet(context);
        DeferredTriggers.constraintsSet(context);
        return StatementRuns.done("SET CONSTRAINTS");
    }

    private static void runOnEach(Collection<ShardId> targets, String sql, ExecutionContext context) {
        context.shards()
                .runAll(targets.stream()
                        .map(shard -> ShardCall.script(shard, sql)
                                .with(Trait.NO_SNAPSHOT)
                                .withIf(
                                        !shard.equals(
                                                context.schema().topology().authoritativeShard()),
                                        Trait.QUIET))
                        .toList());
    }

    private StatementRun discard(SessionStatement.Discard.Target target, ExecutionContext context) {
        switch (target) {
            case ALL -> {
                if (block.inBlock()) {
                    throw new PostgresException(
                            SqlState.ACTIVE_SQL_TRANSACTION, "DISCARD ALL cannot run inside a transaction block");
                }
                portals.closeCursors();
                statements.removeNamed();
                locals.clear();
                notifications.unlisten(null);
                pins.discard();
                settings.discard();
            }
            case TEMP -> {
                if (schema.hasTemporary()) {
                    context.shards()
                            .run(ShardCall.script(shards.authoritative(), "DISCARD TEMP")
                                    .with(Trait.WRITES));
                }
            }
            case SEQUENCES -> locals.clear();
            case PLANS -> {}
        }
        return StatementRuns.done("DISCARD " + target);
    }
}
