package dev.neki.server.coordinator.scripted;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.Values;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Permits;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a request as a queue of steps on the conversation's event loop. A step may pause the queue, or fail it. */
final class ScriptedConversation implements Conversation {
    private final ScriptedShard shard;
    private final ScriptedBackend backend;
    private final EventLoop loop;
    private final long owner;
    private final Conversation.Listener listener;
    private final Deque<Runnable> steps = new ArrayDeque<>();
    private final Map<String, Portal> portals = new HashMap<>();
    private @Nullable Reply reply;
    private @Nullable ReceivedStatement running;
    private @Nullable CompletableFuture<Void> awaited;
    private @Nullable CompletableFuture<Void> copyEnd;
    private @Nullable Diagnostic broken;
    private long requests;
    private long waits;
    private boolean keep;
    private boolean stale;
    private boolean muted;
    private volatile boolean held;

    private static final class Portal {
        final ReceivedStatement statement;
        final Formats formats;
        Response response;
        boolean started;
        int position;

        Portal(ReceivedStatement statement, Formats formats, Response response) {
            this.statement = statement;
            this.formats = formats;
            this.response = response;
        }
    }

    ScriptedConversation(
            ScriptedShard shard, ScriptedBackend backend, EventLoop loop, long owner, Conversation.Listener listener) {
        this.shard = shard;
        this.backend = backend;
        this.loop = loop;
        this.owner = owner;
        this.listener = listener;
    }

    long owner() {
        return owner;
    }

    boolean holdsConnection() {
        return held;
    }

    @Override
    public void send(Request request, Reply to) {
        if (reply != null) {
            throw Failures.overlap();
        }
        reply = to;
        requests++;
        keep = request.keep();
        stale = false;
        shard.record(request);
        steps.add(() -> admit(request));
        loop.execute(this::advance);
    }

    private void admit(Request request) {
        Diagnostic refusal = broken != null ? broken : shard.refusal(!held && (keep || !request.isEmpty()));
        if (refusal != null) {
            takeReply().failed(refusal, false);
            return;
        }

        if (shard.turnsAway(request)) {
            takeReply().failed(Failures.BUSY, false);
            return;
        }
        if (!request.isEmpty() && shard.gate().holds(request.waitsFor(), request.tables())) {
            shard.log("wait for " + request.waitsFor());
            await(
                    shard.gate().awaitThoseInside(request.waitsFor(), request.tables()),
                    cause -> takeReply().failed(cause, false));
        }
        steps.add(() -> muted = true);
        request.prelude().forEach(sql -> addSimple(sql, false));
        steps.add(() -> {
            muted = false;
            stale = request.epoch() != Request.ANY_EPOCH && request.epoch() < shard.epoch() && backend.status() != 'E';
            if (!stale) {
                request.commands().forEach(this::add);
            }
        });
    }

    private void add(Command command) {
        switch (command) {
            case Command.Query query -> split(query.sql()).forEach(sql -> addSimple(sql, true));
            case Command.Bind bind -> {
                ByteBuf arguments = Unpooled.wrappedBuffer(bind.arguments());
                Formats.read(arguments);
                ReceivedStatement statement = new ReceivedStatement(
                        Permits.textForPostgres(bind.statement().sql()), Values.read(arguments), owner);
                Formats formats = Formats.read(arguments);
                steps.add(() -> attempt(statement, true, () -> {
                    portals.put(bind.portal(), new Portal(statement, formats, shard.responseTo(statement)));
                    emit(BackendMessage.BindComplete.INSTANCE);
                }));
            }
            case Command.Execute execute -> steps.add(() -> execute(portal(execute.portal()), execute.maxRows()));
            case Command.DescribeStatement describe -> {
                ReceivedStatement statement =
                        new ReceivedStatement(describe.statement().sql(), Values.NONE, owner);
                steps.add(() -> attempt(statement, true, () -> {
                    Response response = shard.responseTo(statement);
                    emit(new BackendMessage.ParameterDescription(Objects.requireNonNullElse(
                            response.parameterTypes(), describe.statement().parameterTypes())));
                    describe(response);
                }));
            }
            case Command.DescribePortal describe -> steps.add(() -> describe(portal(describe.portal()).response));
            case Command.ClosePortal close ->
                steps.add(() -> {
                    shard.log("close portal");
                    portals.remove(close.portal());
                });
        }
    }

    private void addSimple(String sql, boolean describes) {
        ReceivedStatement statement = new ReceivedStatement(sql, Values.NONE, owner);
        steps.add(() -> {
            Portal portal = new Portal(statement, Formats.TEXT, shard.responseTo(statement));
            if (describes && portal.response.columns() != null) {
                describe(portal.response);
            }
            if (statement.keyword().equals("COPY")
                    && sql.toUpperCase(Locale.ROOT).contains("FROM STDIN")) {
                emit(new BackendMessage.CopyInResponse(false, Formats.of(false)));
                copyEnd = new CompletableFuture<>();
                await(copyEnd, this::raise);
                steps.addFirst(() -> execute(portal, 0));
            } else {
                execute(portal, 0);
            }
        });
    }

    /** Splits a simple query at the semicolons outside string literals. */
    private static List<String> split(String sql) {
        return Arrays.stream(sql.split(";(?=(?:[^']*+'[^']*+')*+[^']*+$)"))
                .map(String::strip)
                .toList();
    }

    private Portal portal(String name) {
        Portal portal = portals.get(name);
        if (portal == null) {
            throw new PostgresException("34000", "portal \"" + name + "\" does not exist");
        }
        return portal;
    }

    private void describe(Response response) {
        List<ColumnDescription> columns = response.columns();
        emit(columns == null ? BackendMessage.NoData.INSTANCE : new BackendMessage.RowDescription(columns));
    }

    private void execute(Portal portal, int maxRows) {
        if (portal.started) {
            shard.log("fetch " + portal.statement.sql());
            backend.checkNotAborted(portal.statement);
            emitRows(portal, maxRows);
            return;
        }
        portal.started = true;
        attempt(portal.statement, false, () -> {
            portal.response = backend.execute(portal.statement, portal.response);
            portal.response.notices().forEach(notice -> emit(new BackendMessage.NoticeResponse(notice)));
            emitRows(portal, maxRows);
        });
    }

    private void emitRows(Portal portal, int maxRows) {
        int left = portal.response.rows().size() - portal.position;
        boolean suspends = maxRows > 0 && left >= maxRows;
        for (int count = suspends ? maxRows : left; count > 0; count--) {
            emit(portal.response.dataRow(portal.position++, portal.formats));
        }
        if (suspends) {
            emit(BackendMessage.PortalSuspended.INSTANCE);
        } else if (portal.statement.sql().isEmpty()) {
            emit(BackendMessage.EmptyQueryResponse.INSTANCE);
        } else {
            emit(new BackendMessage.CommandComplete(portal.response.commandTag()));
        }
    }

    /** Does the work of a Bind or an Execute, unless a fault gets in its way. */
    private void attempt(ReceivedStatement statement, boolean atBind, Runnable work) {
        running = statement;
        shard.record(statement, atBind);
        backend.checkNotAborted(statement);
        if (!atBind && statement.sql().contains("__neki.started()")) {
            emit(new BackendMessage.NoticeResponse(Diagnostic.warning(ShardCall.START_SIGNAL, "started")));
        }
        Fault fault = shard.takeFault(statement, atBind);
        if (fault == null) {
            work.run();
            return;
        }
        switch (fault.kind) {
            case ERROR -> raise(fault.error);
            case HANG -> {
                steps.addFirst(work);
                await(fault.released.copy(), this::raise);
            }
            case DISCONNECT_BEFORE, DISCONNECT_AFTER, CRASH_BEFORE, CRASH_AFTER -> {
                if (fault.kind == Fault.Kind.DISCONNECT_AFTER || fault.kind == Fault.Kind.CRASH_AFTER) {
                    muted = true;
                    work.run();
                    backend.sync();
                }
                if (fault.kind == Fault.Kind.CRASH_BEFORE || fault.kind == Fault.Kind.CRASH_AFTER) {
                    shard.stop();
                }
                disconnect(fault.error);
            }
        }
        fault.reached.complete(null);
    }

    private void await(CompletableFuture<Void> condition, Consumer<Diagnostic> onFailure) {
        awaited = condition;
        long wait = ++waits;
        condition
                .handle((done, failure) -> failure)
                .thenAcceptAsync(
                        failure -> {
                            if (awaited != null && wait == waits) {
                                awaited = null;
                                if (failure != null) {
                                    onFailure.accept(Failures.of(failure));
                                }
                                advance();
                            }
                        },
                        loop)
                .exceptionally(shard::reportBug);
    }

    private void advance() {
        while (reply != null && awaited == null) {
            Runnable step = steps.poll();
            if (step == null) {
                finish();
                return;
            }
            try {
                step.run();
            } catch (PostgresException failure) {
                raise(failure.diagnostic());
            } catch (RuntimeException bug) {
                shard.reportBug(bug);
                raise(Failures.of(bug));
            }
        }
    }

    private void raise(Diagnostic error) {
        steps.clear();
        muted = false;
        backend.fail(running);
        emit(new BackendMessage.ErrorResponse(error));
        if (error.isFatal()) {
            disconnect(error);
        }
    }

    private void finish() {
        backend.sync();
        byte status = backend.status();
        held = status != 'I' || keep;
        if (status == 'I') {
            portals.clear();
        }
        if (stale) {
            takeReply().turnedBack(shard.epoch(), status);
        } else {
            takeReply().ready(status);
        }
    }

    /** Loses the connection. Any thread may call it. */
    void disconnect(Diagnostic cause) {
        if (!loop.inEventLoop()) {
            loop.submit(() -> disconnect(cause)).syncUninterruptibly();
            return;
        }
        boolean breaks = held;
        held = false;
        backend.rollBack();
        portals.clear();
        if (breaks) {
            broken = cause;
        }
        if (reply != null) {
            takeReply().failed(cause, true);
        }
        if (breaks) {
            listener.lost(cause);
        }
    }

    private void emit(BackendMessage message) {
        if (muted || reply == null) {
            return;
        }
        ByteBuf buffer = Unpooled.buffer();
        BackendMessage.write(buffer, message, UTF_8);
        if (message instanceof BackendMessage.DataRow) {
            reply.rows(buffer, 0, buffer.writerIndex(), 1);
        } else {
            reply.message(buffer.getByte(0), buffer, 0, buffer.writerIndex());
        }
    }

    private Reply takeReply() {
        Reply taken = Objects.requireNonNull(reply);
        forgetRequest();
        return taken;
    }

    private void forgetRequest() {
        reply = null;
        running = null;
        awaited = null;
        copyEnd = null;
        muted = false;
        steps.clear();
    }

    @Override
    public void copyData(byte[] data, int length, Runnable ready) {
        shard.log("copy data " + new String(data, 0, length, UTF_8));
        ready.run();
    }

    @Override
    public void endCopy(boolean succeeded) {
        if (copyEnd != null && succeeded) {
            copyEnd.complete(null);
        } else if (copyEnd != null) {
            copyEnd.completeExceptionally(Failures.CANCELED.toException());
        }
    }

    /** A reply is delivered whole, which the contract allows. */
    @Override
    public void pause() {}

    @Override
    public void resume() {}

    /** It cancels only a request that blocks. It is queued, so that a request that was sent before it gets that far. */
    @Override
    public void cancel() {
        long target = requests;
        loop.execute(() -> {
            if (awaited != null && !awaited.isDone() && requests == target && !shard.ignoresCancels()) {
                shard.log("cancel");
                awaited.completeExceptionally(Failures.CANCELED.toException());
            }
        });
    }

    @Override
    public void close() {
        forgetRequest();
        held = false;
        backend.rollBack();
        shard.forget(this);
    }
}
