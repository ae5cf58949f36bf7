package dev.neki.server.engine.session;

import dev.neki.parser.ast.CursorStatement;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.activity.Progress;
import dev.neki.server.engine.clock.TransactionClock;
import dev.neki.server.engine.constraint.RowLocator;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.SessionLocals;
import dev.neki.server.engine.executor.EffectApplier;
import dev.neki.server.engine.executor.FramePlanner;
import dev.neki.server.engine.executor.RetryingExecution;
import dev.neki.server.engine.executor.SessionExecutor;
import dev.neki.server.engine.executor.StatementContext;
import dev.neki.server.engine.executor.StatementMeter;
import dev.neki.server.engine.notification.Notifications;
import dev.neki.server.engine.pinning.PinnedConnections;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.NamedStatements;
import dev.neki.server.engine.plancache.Preparer;
import dev.neki.server.engine.plancache.SessionObjects;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.portal.Portals;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.sequence.ReservedValues;
import dev.neki.server.engine.sessioncommand.CommandRunner;
import dev.neki.server.engine.sessioncommand.KnownSettings;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.transactionblock.TransactionalStates;
import dev.neki.sidecar.Login;
import io.netty.channel.EventLoop;
import java.util.function.Supplier;

/**
 * One client's state, as the protocol uses it. The constructor gives each part the others that it needs, and no part knows
 * the session. One thread uses it at a time: the event loop, or a virtual thread for work that blocks.
 */
public final class Session {
    private final SessionShards shards;
    private final SessionSettings settings;
    private final SessionSchema schema;
    private final TransactionBlock block;
    private final TransactionClock clock;
    private final Notifications notifications;
    private final Portals portals = new Portals();
    private final NamedStatements statements = new NamedStatements();
    private final Preparer preparer;
    private final StatementMeter meter;
    private final ReservedValues reservedValues;
    private final KnownSettings knownSettings;
    private final RowLocator rowLocator;
    private final Executor executor;
    private final Runnable leave;

    /** Takes what gives the role's latest SCRAM ClientKey, and the number by which the cluster knows the session. */
    Session(
            Engine engine,
            Login.Client login,
            Supplier<String> latestKey,
            SessionSettings settings,
            EventLoop loop,
            long owner,
            ClientLink client) {
        String database = login.database();
        ShardClient onShards = new ShardClient(login, latestKey, settings, client);
        Transaction transaction = new Transaction(engine.coordinator, loop, owner, onShards);
        TransactionalStates states = new TransactionalStates(transaction);
        this.settings = settings;
        this.shards = new SessionShards(engine.coordinator, engine.internalSql, database, transaction);
        this.schema = new SessionSchema(engine.schemas.of(database), shards);
        this.block = new TransactionBlock(
                transaction, states, client, settings.atLogin().majorVersion());
        this.clock = new TransactionClock(block, transaction);
        PinnedConnections pins = new PinnedConnections(shards, schema, settings, client::terminate);
        this.notifications = new Notifications(shards, block, pins, engine.listeners, client, loop);
        states.add(portals, settings, schema, clock, pins, notifications);
        onShards.attach(block, transaction, schema, notifications);

        Progress progress = new Progress(engine.statistics);
        SessionLocals locals = new SessionLocals();
        this.reservedValues = new ReservedValues(engine.sequences, locals);
        this.knownSettings = new KnownSettings(transaction, settings, block, schema, locals);
        this.rowLocator = new RowLocator(engine.coordinator.sidecars(), loop, database);
        SessionView view = new SessionView(
                login, client, transaction, block, settings, progress, notifications, statements, portals);
        this.meter = new StatementMeter(progress, engine.statistics, settings, database);
        SessionObjects objects = new NamedObjects(transaction, settings, schema, portals, statements);
        this.preparer = new Preparer(engine.plans, shards, schema, settings::current, block, objects);
        this.executor = new SessionExecutor(
                preparer,
                new FramePlanner(transaction, block, settings, schema, objects, clock),
                new EffectApplier(shards, block, schema, clock, pins, notifications, view, engine.effects),
                engine.operations,
                new CommandRunner(
                        shards, block, settings, schema, pins, notifications, portals, statements, preparer, locals),
                new StatementContext.Factory(shards, states, schema, clock, locals, client, view),
                new RetryingExecution.Rules(shards, block, states, schema, meter));

        engine.activity.clients().add(view);
        engine.schemas.connected(owner, database, client::terminate);
        this.leave = () -> {
            engine.activity.clients().remove(view);
            engine.schemas.disconnected(owner);
        };
    }

    /** Returns a portal that the executor runs. */
    public Portal newPortal(NamedStatement statement, Bindings bindings, Invocation invocation) {
        return new Portal(executor, statement, bindings, invocation);
    }

    public Preparer preparer() {
        return preparer;
    }

    public NamedStatements statements() {
        return statements;
    }

    public Portals portals() {
        return portals;
    }

    public TransactionBlock block() {
        return block;
    }

    public Transaction transaction() {
        return shards.transaction();
    }

    public SessionSettings settings() {
        return settings;
    }

    public SessionSchema schema() {
        return schema;
    }

    public TransactionClock clock() {
        return clock;
    }

    public ReservedValues reservedValues() {
        return reservedValues;
    }

    public KnownSettings knownSettings() {
        return knownSettings;
    }

    public RowLocator rowLocator() {
        return rowLocator;
    }

    public StatementMeter meter() {
        return meter;
    }

    /** Closes a cursor that the authoritative shard keeps. It blocks. */
    public void closeOnShard(String cursor) {
        portals.close(cursor);
        if (block.status() != TransactionStatus.FAILED) {
            ShardCall call = ShardCall.script(shards.authoritative(), new CursorStatement.Close(cursor).toSql());
            shards.ownCalls().run(call.with(ShardCall.Trait.NO_SNAPSHOT));
        }
    }

    /** Rolls back, and gives back all that the session holds. It blocks. */
    public void close() {
        try {
            notifications.close();
            portals.closeAll();
            shards.transaction().close();
        } finally {
            leave.run();
        }
    }
}
