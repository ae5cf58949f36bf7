package dev.neki.sidecar.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.BackendMessage.BackendKeyData;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import dev.neki.pgwire.client.Greeting;
import dev.neki.pgwire.codec.LateFlush;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A logged-in connection to Postgres. It has one batch in flight at a time, and keeps track of its prepared statements,
 * settings and transaction status. Unless a method says otherwise, it is for the channel's event loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports a failed write or close to the pipeline.
public final class Connection extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final int EXIT_SECONDS = 2;

    private final String shard;
    private final Login login;
    private final Channel channel;
    private final LateFlush flusher;
    private final BackendKeyData key;
    private final StatementCache statements;
    private final SessionState session;
    private final MessageSplitter splitter = new MessageSplitter(this::receive);
    private final RunningRequest running = new RunningRequest();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private Conversation.@Nullable Listener holder;
    private @Nullable Receiver receiver;
    private @Nullable Diagnostic death;
    private Backend backend = Backend.UNKNOWN;
    private byte status = 'I';
    private boolean paused;
    private volatile long owner;
    private volatile boolean racing;
    private volatile boolean pinned;

    Connection(String shard, Login login, Channel channel, Greeting greeting, int preparedStatements) {
        this.shard = shard;
        this.login = login;
        this.channel = channel;
        this.flusher = new LateFlush(channel);
        this.key = greeting.key();
        this.statements = new StatementCache(preparedStatements);
        this.session = new SessionState(greeting.parameters());
    }

    public Login login() {
        return login;
    }

    public BackendKeyData key() {
        return key;
    }

    public SessionState session() {
        return session;
    }

    public RunningRequest running() {
        return running;
    }

    /** Returns the status of the last ReadyForQuery. */
    public byte status() {
        return status;
    }

    public boolean isAlive() {
        return death == null && channel.isActive();
    }

    /** Completes when the socket has closed. Any thread may call it. */
    public CompletableFuture<Void> whenClosed() {
        return closed;
    }

    /** Returns who holds the connection, or 0. Any thread may call it. */
    public long owner() {
        return owner;
    }

    /** Sets who hears of notifications, and of the connection's loss while no batch is in flight. */
    public void hold(long owner, Conversation.@Nullable Listener holder) {
        this.owner = owner;
        this.holder = holder;
        if (owner == 0 && pinned) {
            pinned = false;
        }
    }

    /** Whether its holder has a permit to pin it. Any thread may call it. */
    public boolean isPinned() {
        return pinned;
    }

    void pin() {
        pinned = true;
    }

    /** Acts on the event loop, if this owner still holds the connection then. Any thread may call it. */
    public void withHolder(long wanted, Consumer<Conversation.Listener> action) {
        if (owner == wanted) {
            EventLoop loop = channel.eventLoop();
            loop.execute(() -> {
                if (owner == wanted && holder != null && loop.equals(channel.eventLoop())) {
                    action.accept(holder);
                }
            });
        }
    }

    /** Whether a request that trusts the epoch is on its way, and may not hold its locks yet. For any thread. */
    public boolean isRacing() {
        return racing;
    }

    /** Sets {@link #isRacing}, which the server's next answer clears. */
    public void setRacing(boolean racing) {
        this.racing = racing;
    }

    public void setPaused(boolean paused) {
        if (this.paused != paused) {
            this.paused = paused;
            channel.config().setAutoRead(!paused);
        }
    }

    /** Writes a batch and flushes it. If composing it throws, nothing is written. */
    public void send(Consumer<Batch> compose, Receiver receiver) {
        ByteBuf out = channel.alloc().ioBuffer();
        try {
            // A user's code that runs on a superuser's connection could put a statement of its own under a kept one's
            // name.
            Batch batch = new Batch(out, statements, backend, login instanceof Login.Client);
            batch.closeEvicted();
            compose.accept(batch);
        } catch (RuntimeException failure) {
            out.release();
            statements.forgetUnconfirmed();
            throw failure;
        }
        this.receiver = receiver;
        flusher.write(out);
    }

    /** Sends a batch that ends with one ReadyForQuery, and gathers its rows. The result completes on the event loop. */
    public CompletableFuture<List<Values>> query(Consumer<Batch> compose) {
        CompletableFuture<List<Values>> rows = new CompletableFuture<>();
        try {
            if (!isAlive()) {
                throw cause().toException();
            }
            send(compose, new RowCollector(rows));
        } catch (PostgresException failure) {
            rows.completeExceptionally(failure);
        }
        return rows;
    }

    /**
     * Learns which backend it has. If Postgres does not tell, a client's connection serves all but the calls that need
     * permits. One of the router's own is closed unless it is known that the schema {@code __neki} is a superuser's.
     */
    CompletableFuture<Connection> identify() {
        boolean internal = login instanceof Login.Internal;
        String sql = internal ? Backend.IDENTIFY + "; " + Backend.FIND_IMPOSTOR : Backend.IDENTIFY;
        return query(batch -> batch.add(new FrontendMessage.Query(sql))).handle((rows, failure) -> {
            if (failure == null && rows.size() == 1) {
                backend = new Backend(String.valueOf(rows.getFirst().text(0)));
            } else if (internal || !isAlive()) {
                abort(failure == null ? impostor(rows.getLast().text(0)) : Failures.of(failure));
                throw cause().toException();
            } else if (failure != null) {
                LOG.warn("cannot identify a backend of {}: {}", shard, failure.getMessage());
            }
            return this;
        });
    }

    private Diagnostic impostor(@Nullable String role) {
        return Diagnostic.error(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "the schema __neki of database \"%s\" on %s belongs to %s, who is no superuser"
                                .formatted(login.database(), shard, role))
                .withHint("Drop or rename that schema.");
    }

    /** Replaces the session's settings, outside a transaction. On failure it keeps those that it had. */
    public CompletableFuture<Void> apply(Settings settings) {
        return query(batch -> SessionState.write(batch, settings)).thenRun(() -> session.applied(settings));
    }

    /** Makes the session as good as new, outside a transaction. */
    public CompletableFuture<Void> wipe() {
        return query(batch -> batch.add(new FrontendMessage.Query("DISCARD ALL")))
                .thenRun(() -> {
                    statements.clear();
                    session.wiped();
                });
    }

    /** Finds out which custom settings the last borrower has left defined, outside a transaction. */
    public CompletableFuture<Void> probeCustomSettings() {
        CompletableFuture<Void> reset =
                session.matches(Settings.NONE) ? CompletableFuture.completedFuture(null) : apply(Settings.NONE);
        return reset.thenCompose(done -> query(session.custom()::writeProbe)).thenAccept(session.custom()::readProbe);
    }

    /** Has all cached statements closed at the start of the next batch. */
    public void closeStatements() {
        statements.evictAll();
    }

    /** Has a statement parsed anew when it is next used. */
    public void forget(ShardStatement statement) {
        statements.evict(Backend.forPostgres(statement));
    }

    /** Forgets all statements, which the server has just dropped. */
    public void forgetAll() {
        statements.clear();
    }

    /** Writes CopyData, and tells whether there is room for more. */
    public boolean copyData(byte[] data, int length) {
        ByteBuf header = channel.alloc().ioBuffer(Frames.HEADER).writeByte('d').writeInt(length + Integer.BYTES);
        channel.write(header, channel.voidPromise());
        write(Unpooled.wrappedBuffer(data, 0, length));
        return channel.isWritable();
    }

    /** Writes a message that belongs to the batch in flight. */
    public void append(FrontendMessage message) {
        ByteBuf out = channel.alloc().ioBuffer();
        FrontendMessage.write(out, message, UTF_8);
        write(out);
    }

    /**
     * Asks the server to end the session. The server closes the socket only when the session's slot is free, so
     * waiting for that keeps a pool's cap exact.
     */
    public void terminate() {
        if (channel.isActive()) {
            setPaused(false);
            append(FrontendMessage.Terminate.INSTANCE);
            channel.eventLoop().schedule(() -> abort(cause()), EXIT_SECONDS, TimeUnit.SECONDS);
        }
    }

    /** Closes the socket at once. */
    public void abort(Diagnostic cause) {
        if (death == null) {
            death = cause;
        }
        channel.close();
    }

    /** Returns why the connection is no longer alive. */
    public Diagnostic cause() {
        return death != null ? death : Diagnostic.error(SqlState.CONNECTION_FAILURE, "lost the connection to " + shard);
    }

    Channel channel() {
        return channel;
    }

    private void write(ByteBuf out) {
        channel.writeAndFlush(out, channel.voidPromise());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object input) {
        ByteBuf in = (ByteBuf) input;
        try {
            if (racing) {
                racing = false;
            }
            splitter.split(in);
        } finally {
            in.release();
        }
    }

    private void receive(byte type, ByteBuf buffer, int offset, int length, int count) {
        if (death != null) {
            return;
        }
        switch (type) {
            case 'D', 'd' -> expected().rows(buffer, offset, length, count);
            case 'Z' -> {
                Receiver finished = expected();
                receiver = null;
                status = buffer.getByte(offset + Frames.HEADER);
                statements.forgetUnconfirmed();
                finished.ready(status);
            }
            case '1' -> statements.parseCompleted();
            case '3' -> {}
            case 'S' -> {
                if (decode(buffer, offset, length)
                        instanceof BackendMessage.ParameterStatus(String name, String value)) {
                    session.report(name, value);
                }
            }
            case 'A' -> {
                if (holder != null) {
                    holder.notification(buffer, offset, length);
                }
            }
            case 'N' -> {
                if (receiver != null) {
                    receiver.message(type, buffer, offset, length);
                }
            }
            case 'E' -> {
                Diagnostic error = diagnostic(buffer, offset, length);
                if (error.isFatal() || receiver == null) {
                    abort(error.withSeverity(Diagnostic.Severity.ERROR));
                } else {
                    receiver.message(type, buffer, offset, length);
                }
            }
            default -> expected().message(type, buffer, offset, length);
        }
    }

    private Receiver expected() {
        if (receiver == null) {
            throw new PostgresException(SqlState.PROTOCOL_VIOLATION, shard + " sent a message that nobody asked for");
        }
        return receiver;
    }

    /** Decodes an ErrorResponse. */
    public static Diagnostic diagnostic(ByteBuf buffer, int offset, int length) {
        return ((BackendMessage.ErrorResponse) decode(buffer, offset, length)).diagnostic();
    }

    /** A borrower can change {@code client_encoding}; the message that says so must still be read. */
    private static BackendMessage decode(ByteBuf buffer, int offset, int length) {
        try {
            return BackendMessage.read(buffer.slice(offset, length), UTF_8);
        } catch (PostgresException otherEncoding) {
            return BackendMessage.read(buffer.slice(offset, length), ISO_8859_1);
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (receiver != null && channel.isWritable()) {
            receiver.writable();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        Diagnostic cause = cause();
        Receiver waiting = receiver;
        Conversation.Listener listener = holder;
        death = cause;
        receiver = null;
        holder = null;
        racing = false;
        splitter.release();
        closed.complete(null);
        if (waiting != null) {
            waiting.lost(cause);
        } else if (listener != null) {
            listener.lost(cause);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        if (failure instanceof IOException) {
            abort(cause());
        } else {
            LOG.warn("closing a connection to {}", shard, failure);
            abort(Failures.of(failure));
        }
    }
}
