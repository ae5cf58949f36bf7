package dev.neki.server.engine.statement;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.constraint.PendingKeys;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.Routing;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Runs the statements that have no plan: here if they concern the session, and otherwise through {@link Runners}. */
final class SessionStatements {
    private SessionStatements() {}

    /** Whether a statement without a plan may have parameters or columns that the authoritative shard knows. */
    static boolean isDescribedByShard(StatementText text) {
        Statement syntax = text.syntax();
        return syntax instanceof SessionStatement.Show
                || syntax instanceof CursorStatement.Declare
                || syntax instanceof CreateTableAs
                || syntax instanceof Query
                || syntax instanceof Modification
                || syntax instanceof Call;
    }

    static StatementRun start(Session session, Prepared prepared, ExecutionContext context) {
        String sql = prepared.text().sql();
        Statement syntax = requireNonNull(prepared.text().syntax());
        return switch (syntax) {
            case SettingStatement setting -> new SettingStatements(session, context).run(setting);
            case CursorStatement cursor -> new CursorStatements(session, context).run(cursor, sql);
            case SessionStatement statement -> run(session, statement, sql, context);
            case Query query when SharedSnapshots.isExport(query) -> SharedSnapshots.export(context);
            case CreateTableAs create
            when create.source() instanceof SessionStatement.Execute execute ->
                new PreparedStatements(session, context).createTable(create, execute);
            case Explain explain ->
                session.services()
                        .runners()
                        .explain(explain, new PreparedStatements(session, context).explained(explain), context);
            default -> {
                if (context.routing().shard() != null && !(syntax instanceof Query)) {
                    throw PostgresException.unsupported(
                            "only queries and INSERT, UPDATE, DELETE and MERGE can go to the shard that "
                                    + Routing.SHARD + " names",
                            "RESET " + Routing.SHARD + " first.");
                }
                session.services().keys().watch(syntax, session);
                yield session.services().runners().start(new SourceStatement(syntax, sql, 0, sql.length()), context);
            }
        };
    }

    private static StatementRun run(Session session, SessionStatement statement, String sql, ExecutionContext context) {

        return switch (statement) {
            case SessionStatement.Show show -> new SettingStatements(session, context).show(show.name(), sql);
            case SessionStatement.Prepare prepare -> new PreparedStatements(session, context).prepare(prepare, sql);
            case SessionStatement.Execute execute -> new PreparedStatements(session, context).execute(execute);
            case SessionStatement.Deallocate deallocate -> new PreparedStatements(session, context).drop(deallocate);
            case SessionStatement.Discard discard -> discard(session, discard.target(), context);
            case SessionStatement.SetConstraints constraints -> setConstraints(session, constraints, context);
            case SessionStatement.Listen listen -> {
                session.notifications().listen(listen.channel());
                yield StatementRuns.done("LISTEN");
            }
            case SessionStatement.Unlisten unlisten -> {
                session.notifications().unlisten(unlisten.channel());
                yield StatementRuns.done("UNLISTEN");
            }
            case SessionStatement.Notify notify -> {
                context.mayNotify();
                ShardCall call = ShardCall.script(session.authoritative(), sql).with(Trait.NO_SNAPSHOT);
                yield StatementRuns.of(context.shards().run(call.with(Trait.WRITES)));
            }
            case SessionStatement.Load load -> load(session, sql, context);
        };
    }

    /** A library cannot be unloaded, so the session keeps a connection to each shard, which closes when it ends. */
    private static StatementRun load(Session session, String sql, ExecutionContext context) {
        List<ShardId> shards = context.schema().topology().shards();
        context.shards().connect(shards);
        context.shards()
                .runAll(shards.stream()
                        .map(shard -> ShardCall.script(shard, sql).with(Trait.NO_SNAPSHOT))
                        .toList());
        session.held().keepToTheEnd(shards);
        return StatementRuns.done("LOAD");
    }

    private static StatementRun setConstraints(
            Session session, SessionStatement.SetConstraints statement, ExecutionContext context) {
        if (!session.block().inBlock()) {
            session.notice(Diagnostic.warning(
                    SqlState.NO_ACTIVE_SQL_TRANSACTION, "SET CONSTRAINTS can only be used in transaction blocks"));
        }
        String sql = statement.toSql();
        Set<ShardId> shards = new TreeSet<>(session.transaction().joinedShards());
        shards.add(session.authoritative());
        context.shards()
                .runAll(shards.stream()
                        .map(shard -> ShardCall.script(shard, sql).with(Trait.NO_SNAPSHOT))
                        .toList());
        session.transaction().replay(sql);
        PendingKeys.constraintsSet(context);
        return StatementRuns.done("SET CONSTRAINTS");
    }

    private static StatementRun discard(
            Session session, SessionStatement.Discard.Target target, ExecutionContext context) {
        switch (target) {
            case ALL -> {
                if (!session.block().isImplicit() || session.block().inBlock()) {
                    throw new PostgresException(
                            SqlState.ACTIVE_SQL_TRANSACTION, "DISCARD ALL cannot run inside a transaction block");
                }
                session.portals().closeCursors();
                session.statements().removeNamed();
                session.forgetState();
                session.notifications().unlisten(null);
                session.held().discard();
                session.sessionSettings().discard();
            }
            case TEMP -> {
                if (session.schema().hasTemporary()) {
                    context.changeTemporarySchema();
                    context.shards()
                            .run(ShardCall.script(session.authoritative(), "DISCARD TEMP")
                                    .with(Trait.WRITES));
                }
            }
            case SEQUENCES -> session.forgetState();
            case PLANS -> {}
        }
        return StatementRuns.done("DISCARD " + target);
    }
}
