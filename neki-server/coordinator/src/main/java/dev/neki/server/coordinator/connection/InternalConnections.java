package dev.neki.server.coordinator.connection;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Runs each of the router's own statements in a conversation of its own. */
public final class InternalConnections implements InternalSql {
    /** The owner of the router's own connections in a sidecar's list of backends. */
    public static final long OWNER = -1;

    private static final Conversation.Listener IGNORING_LISTENER = new Conversation.Listener() {
        @Override
        public void notification(ByteBuf buffer, int offset, int length) {}

        @Override
        public void lost(Diagnostic cause) {}
    };

    private final Sidecars sidecars;
    private final EventLoopGroup loops;

    public InternalConnections(Sidecars sidecars, EventLoopGroup loops) {
        this.sidecars = sidecars;
        this.loops = loops;
    }

    @Override
    public boolean isServing(ShardId shard) {
        return sidecars.directory().isServing(shard);
    }

    @Override
    public List<ShardId> shards() {
        return sidecars.shards();
    }

    @Override
    public ShardResult query(ShardId shard, String database, String sql, Bindings bindings) {
        return run(shard, database, commands(sql, bindings));
    }

    @Override
    public ShardResult queryLatest(ShardId shard, String database, String sql, Bindings bindings) {
        return runOnce(
                sidecars.of(shard),
                loops.next(),
                new Login.Internal(database),
                Settings.NONE,
                commands(sql, bindings),
                Request.Wait.COMMITTERS);
    }

    private static List<Command> commands(String sql, Bindings bindings) {
        ShardStatement statement = new ShardStatement(sql, bindings.types(), ShardStatement.ONCE);
        return List.of(new Command.Bind("", statement, bindings.encode()), Command.Execute.UNNAMED);
    }

    @Override
    public ShardResult script(ShardId shard, String database, String sql) {
        return run(shard, database, List.of(new Command.Query(sql)));
    }

    private ShardResult run(ShardId shard, String database, List<Command> commands) {
        return runOnce(sidecars.of(shard), loops.next(), new Login.Internal(database), Settings.NONE, commands);
    }

    /**
     * Runs one statement from its event loop, on which the result completes. That is empty if the statement has failed, or has
     * not ended in time.
     */
    public static CompletableFuture<Optional<ShardResult>> queryWithin(
            Duration patience, Sidecar sidecar, EventLoop loop, String database, String sql, Bindings bindings) {
        CompletableFuture<Optional<ShardResult>> result = new CompletableFuture<>();
        Conversation conversation = sidecar.open(loop, OWNER, IGNORING_LISTENER);
        Future<?> timer =
                loop.schedule(() -> result.complete(Optional.empty()), patience.toNanos(), TimeUnit.NANOSECONDS);
        BufferedReply reply = new BufferedReply();
        Futures.detach(reply.whenDone()
                .thenRun(
                        () -> result.complete(reply.error() == null ? Optional.of(reply.result()) : Optional.empty())));
        conversation.send(
                request(new Login.Internal(database), Settings.NONE, commands(sql, bindings), Request.Wait.NOBODY),
                reply);
        return result.whenComplete((found, failure) -> {
            timer.cancel(false);
            conversation.close();
        });
    }

    private static Request request(Login login, Settings settings, List<Command> commands, Request.Wait waits) {
        return new Request(
                login,
                settings,
                Request.ANY_EPOCH,
                List.of(),
                commands,
                false,
                waits,
                false,
                login instanceof Login.Client);
    }

    /** Blocks for the result of commands that are a transaction of their own. As a client's, they may use the pool's reserve. */
    public static ShardResult runOnce(
            Sidecar sidecar, EventLoop loop, Login login, Settings settings, List<Command> commands) {
        return runOnce(sidecar, loop, login, settings, commands, Request.Wait.NOBODY);
    }

    private static ShardResult runOnce(
            Sidecar sidecar,
            EventLoop loop,
            Login login,
            Settings settings,
            List<Command> commands,
            Request.Wait waits) {
        Request request = request(login, settings, commands, waits);
        BufferedReply reply = new BufferedReply();
        loop.execute(() -> {
            Conversation conversation = sidecar.open(loop, OWNER, IGNORING_LISTENER);
            Futures.detach(reply.whenDone().thenRunAsync(conversation::close, loop));
            conversation.send(request, reply);
        });
        return reply.await().result();
    }
}
