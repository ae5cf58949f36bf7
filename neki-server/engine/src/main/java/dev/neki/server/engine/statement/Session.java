package dev.neki.server.engine.statement;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.planner.plan.Fanout;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.replica.ReplicaReads;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.activity.Progress;
import dev.neki.server.engine.execution.Routing;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One client's state. One thread uses it at a time: the event loop, or a virtual thread for work that blocks. */
public final class Session implements TransactionClient {
    private final Services services;
    private final Supplier<String> latestKey;
    private final SessionOutside outside;
    private final Notifications notifications;
    private final ClientLink client;
    private final SessionSettings settings;
    private final Transaction transaction;
    private final SessionSchema schema;
    private final TransactionBlock block;
    private final TransactionClock clock = new TransactionClock(this);
    private final Progress progress;
    private final HeldState held = new HeldState(this);
    private final ReplicaReads replicaReads = new ReplicaReads();
    private final Portals portals = new Portals();
    private final NamedStatements statements = new NamedStatements();
    private final Map<Class<?>, Object> state = new HashMap<>();
    private volatile Login.Client login;

    public Session(
            Services services,
            Login.Client login,
            Supplier<String> latestKey,
            SessionSettings settings,
            EventLoop loop,
            long owner,
            ClientLink client) {
        this.services = services;
        this.login = login;
        this.client = client;
        this.settings = settings;
        this.progress = new Progress(services.statistics());
        this.transaction = new Transaction(services.coordinator(), loop, owner, this);
        this.schema = new SessionSchema(services, login.database(), transaction);
        this.notifications = new Notifications(this, loop);
        this.block = new TransactionBlock(this);
        this.latestKey = latestKey;
        this.outside = new SessionOutside(this, login.role());
        services.clusterActivity().clients().add(outside);
        services.schemas().connected(owner, login.database(), client::terminate);
    }

    public Services services() {
        return services;
    }

    public ClientLink client() {
        return client;
    }

    public SessionSettings sessionSettings() {
        return settings;
    }

    public Transaction transaction() {
        return transaction;
    }

    public SessionSchema schema() {
        return schema;
    }

    public TransactionClock clock() {
        return clock;
    }

    public TransactionBlock block() {
        return block;
    }

    public Progress progress() {
        return progress;
    }

    @Override
    public boolean isLimitedToOneShard() {
        return routing().fanout() == Fanout.SINGLE;
    }

    public Routing routing() {
        return settings.current().routing();
    }

    HeldState held() {
        return held;
    }

    public Portals portals() {
        return portals;
    }

    /** Returns the shard that supplies the schema, and holds what a session keeps on a connection. */
    public ShardId authoritative() {
        return services.coordinator().authoritative();
    }

    /** Returns a prepared statement, or throws. */
    public NamedStatement statement(String name) {
        return statements.get(name);
    }

    public void addStatement(String name, NamedStatement statement) {
        statements.add(name, statement, null);
    }

    public void removeStatement(String name) {
        statements.remove(name);
    }

    /** Closes a cursor that the authoritative shard keeps. It blocks. */
    public void closeOnShard(String cursor) {
        portals.close(cursor);
        if (block.status() != TransactionStatus.FAILED) {
            ShardCall call = ShardCall.script(authoritative(), "CLOSE " + Quoting.identifier(cursor));
            ownCalls().run(call.with(ShardCall.Trait.NO_SNAPSHOT));
        }
    }

    /** Returns the transaction, for calls of the router's own that are no part of a statement. */
    Shards ownCalls() {
        return new StatementShards(transaction, StatementScope.UNPLANNED);
    }

    /** Returns the settings whose values on a shard are not the client's, as SHOW spells them. */
    Map<String, String> ownSettings() {
        Map<String, String> own = new HashMap<>(settings.current().routersOwn());
        if (routing().shard() == null) {
            own.put("port", Integer.toString(client.link().server().getPort()));
        }
        return own;
    }

    NamedStatements statements() {
        return statements;
    }

    SessionOutside outside() {
        return outside;
    }

    Notifications notifications() {
        return notifications;
    }

    String database() {
        return login.database();
    }

    <T> T state(Class<T> type, Supplier<T> initial) {
        Object known = state.get(type);
        if (known == null) {
            known = initial.get();
            state.put(type, known);
        }
        return type.cast(known);
    }

    void forgetState() {
        state.clear();
    }

    /** Rolls back, and gives back all that the session holds. It blocks. */
    public void close() {
        try {
            notifications.close();
            portals.closeAfter(0);
            transaction.close();
        } finally {
            services.clusterActivity().clients().remove(outside);
            services.schemas().disconnected(transaction.owner());
        }
    }

    @Override
    public Login login() {
        Login.Client known = login;
        String key = latestKey.get();
        if (!key.equals(known.clientKey())) {
            known = new Login.Client(known.database(), known.role(), key);
            login = known;
        }
        return known;
    }

    @Override
    public Settings settings() {
        return settings.committed().forShards();
    }

    /** A block that may still write would base its writes on old rows, so its reads stay on the primaries. */
    @Override
    public @Nullable Settings replicaSettings() {
        return routing().target() == Routing.Target.REPLICA
                        && !schema.hasTemporary()
                        && (block.isImplicit() || transaction.characteristics().readOnly())
                ? settings.current().forShards()
                : null;
    }

    @Override
    public ReplicaReads replicaReads() {
        return replicaReads;
    }

    @Override
    public Characteristics defaults() {
        return settings.committed().transactionDefaults();
    }

    @Override
    public List<ShardId> shards() {
        return schema.shared().get().topology().shards();
    }

    @Override
    public boolean standardConformingStrings() {
        return settings.current().standardConformingStrings();
    }

    @Override
    public Duration lockTimeout() {
        return settings.current().lockTimeout();
    }

    @Override
    public Duration deadlockTimeout() {
        return settings.current().deadlockTimeout();
    }

    @Override
    public int typeOnShard(ShardId shard, int oid) {
        return schema.types(schema.get()).toShard(shard, oid);
    }

    @Override
    public void notice(Diagnostic notice) {
        client.notice(notice);
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        notifications.heardOnConnection(
                (BackendMessage.NotificationResponse) BackendMessage.read(buffer.slice(offset, length), UTF_8));
    }

    @Override
    public void stateLost(Diagnostic cause) {
        client.terminate(cause);
    }
}
