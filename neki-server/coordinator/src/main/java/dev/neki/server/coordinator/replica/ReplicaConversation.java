package dev.neki.server.coordinator.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs each read on the replica that was chosen for it, in one round trip.
 *
 * <pre>
 * read the epoch, Bind (locks and snapshot), read the epoch, Execute
 * </pre>
 *
 * <p>The epoch is read twice, because schema changes are not announced to a replica, and it may be behind the plan as
 * well as ahead of it. Messages are buffered until the first row. Up to then any failure rejects the read as stale, and
 * the statement is retried on the primary.
 */
final class ReplicaConversation implements Conversation, Reply {
    private static final String PORTAL = "__neki_epoch";
    private static final Command RUN_CHECK = new Command.Execute(PORTAL, 0);
    private static final Command CLOSE_CHECK = new Command.ClosePortal(PORTAL);
    private static final Command BEFORE = check("SELECT __neki.epoch()");

    /** Inside a transaction Postgres looks for changed functions only when it takes a new lock, so this takes one. */
    private static final Command AFTER = check("SELECT __neki.epoch() FROM pg_catalog.pg_am LIMIT 1");

    private static final int FIRST_VALUE = Frames.HEADER + Short.BYTES + Integer.BYTES;
    private static final int MAX_HELD_BYTES = 64 * 1024;

    private final ReplicaReads reads;
    private final EventLoop loop;
    private final long owner;
    private final Conversation.Listener listener;
    private final ByteBuf held = Unpooled.buffer(0);
    private @Nullable Conversation current;
    private @Nullable Reply reply;
    private long epoch;
    private int checksLeft;
    private Phase phase = Phase.HOLDING;
    private boolean cancelled;

    private enum Phase {
        HOLDING,
        PASSING,
        DECLINED
    }

    ReplicaConversation(ReplicaReads reads, EventLoop loop, long owner, Conversation.Listener listener) {
        this.reads = reads;
        this.loop = loop;
        this.owner = owner;
        this.listener = listener;
    }

    private static Command check(String sql) {
        return new Command.Bind(
                PORTAL, new ShardStatement(sql, List.of(), ShardStatement.FIXED), Bindings.NONE.encode());
    }

    @Override
    public void send(Request request, Reply to) {
        ReplicaReads.Choice choice = reads.choice();
        reply = to;
        epoch = request.epoch();
        checksLeft = 2;
        phase = Phase.HOLDING;
        cancelled = false;
        held.clear();
        List<Command> commands = List.of(
                BEFORE,
                RUN_CHECK,
                CLOSE_CHECK,
                request.commands().getFirst(),
                AFTER,
                RUN_CHECK,
                request.commands().getLast());
        current = choice.replica().sidecar().open(loop, owner, listener);
        current.send(
                new Request(
                        request.login(),
                        choice.settings(),
                        Request.ANY_EPOCH,
                        List.of(),
                        commands,
                        false,
                        Request.Wait.NOBODY,
                        false,
                        false),
                this);
    }

    @Override
    public void copyData(byte[] data, int length, Runnable ready) {
        ready.run();
    }

    @Override
    public void endCopy(boolean succeeded) {}

    @Override
    public void pause() {
        if (current != null) {
            current.pause();
        }
    }

    @Override
    public void resume() {
        if (current != null) {
            current.resume();
        }
    }

    @Override
    public void cancel() {
        cancelled = true;
        if (current != null) {
            current.cancel();
        }
    }

    @Override
    public void close() {
        if (current != null) {
            current.close();
            current = null;
        }
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        if (phase == Phase.DECLINED) {
            return;
        }
        if (checksLeft == 0) {
            pass().rows(buffer, offset, length, count);
        } else if (Long.parseLong(buffer.toString(offset + FIRST_VALUE, length - FIRST_VALUE, UTF_8)) != epoch) {
            phase = Phase.DECLINED;
            requireNonNull(current).cancel();
        }
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        if (phase == Phase.PASSING || (type == 'E' && phase == Phase.HOLDING && isCancel(buffer, offset, length))) {
            pass().message(type, buffer, offset, length);
        } else if (type == 'E') {
            phase = Phase.DECLINED;
        } else if (type == 'C' && checksLeft > 0) {
            checksLeft--;
        } else if (phase == Phase.HOLDING && (type != '2' || held.writerIndex() == 0)) {
            held.writeBytes(buffer, offset, length);
            if (checksLeft == 0 && held.writerIndex() > MAX_HELD_BYTES) {
                pass();
            }
        }
    }

    @Override
    public void ready(byte status) {
        if (phase == Phase.DECLINED) {
            decline();
        } else {
            pass();
            take().ready(status);
        }
    }

    @Override
    public void turnedBack(long newer, byte status) {
        decline();
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        if (phase == Phase.PASSING) {
            take().failed(cause, sent);
        } else {
            decline();
        }
    }

    private void decline() {
        if (cancelled) {
            take().failed(Failures.CANCELED, false);
        } else {
            reads.decline();
            take().turnedBack(epoch, (byte) 'I');
        }
    }

    /** Delivers the buffered messages. From then on the read can no longer fall back to the primary. */
    private Reply pass() {
        Reply to = requireNonNull(reply);
        if (phase == Phase.HOLDING) {
            phase = Phase.PASSING;
            for (int offset = 0; offset < held.writerIndex(); offset += Frames.size(held, offset)) {
                to.message(held.getByte(offset), held, offset, Frames.size(held, offset));
            }
        }
        return to;
    }

    private Reply take() {
        Reply taken = requireNonNull(reply);
        reply = null;
        close();
        return taken;
    }

    private static boolean isCancel(ByteBuf buffer, int offset, int length) {
        return BackendMessage.read(buffer.slice(offset, length), UTF_8) instanceof BackendMessage.ErrorResponse error
                && error.diagnostic().sqlState().equals(SqlState.QUERY_CANCELED);
    }
}
