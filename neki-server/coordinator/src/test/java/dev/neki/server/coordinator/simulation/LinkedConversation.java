package dev.neki.server.coordinator.simulation;

import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A conversation over the {@link Network}. If its stream breaks while it holds no connection, it opens another. */
final class LinkedConversation implements Conversation {
    private final Link link;
    private final Network network;
    private final EventLoop loop;
    private final long owner;
    private final Listener listener;
    private @Nullable FarEnd far;
    private @Nullable Reply reply;
    private boolean keep;
    private boolean held;
    private boolean broken;

    LinkedConversation(Link link, Network network, EventLoop loop, long owner, Listener listener) {
        this.link = link;
        this.network = network;
        this.loop = loop;
        this.owner = owner;
        this.listener = listener;
    }

    @Override
    public void send(Request request, Reply to) {
        if (broken || (far == null && link.isCut())) {
            to.failed(Link.BROKEN, false);
            return;
        }
        reply = to;
        keep = request.keep();
        FarEnd end = far == null ? new FarEnd() : far;
        far = end;
        end.stream.toSidecar(() -> end.conversation.send(request, end));
    }

    @Override
    public void cancel() {
        if (far != null && reply != null) {
            far.stream.toSidecar(far.conversation::cancel);
        }
    }

    @Override
    public void close() {
        if (far != null) {
            far.stream.toSidecar(far.conversation::close);
            far.stream.end();
        }
        far = null;
        reply = null;
    }

    private Reply finish(boolean holds) {
        Reply finished = Objects.requireNonNull(reply);
        reply = null;
        held = holds;
        return finished;
    }

    private void ended(Diagnostic cause) {
        Reply waiting = reply;
        broken = held;
        held = false;
        close();
        if (waiting != null) {
            waiting.failed(cause, true);
        }
        if (broken) {
            listener.lost(cause);
        }
    }

    /** A reply is delivered whole, which the contract allows. */
    @Override
    public void pause() {}

    @Override
    public void resume() {}

    @Override
    public void copyData(byte[] data, int length, Runnable ready) {
        throw new UnsupportedOperationException("the simulation sends no COPY");
    }

    @Override
    public void endCopy(boolean succeeded) {}

    /** The sidecar's end of a stream. */
    private final class FarEnd implements Reply, Listener {
        final Conversation conversation = link.shard().open(loop, owner, this);
        final Network.Stream stream = network.open(link, unlessClosed(() -> ended(Link.BROKEN)), conversation::close);

        private Runnable unlessClosed(Runnable callback) {
            return () -> {
                if (far == this) {
                    callback.run();
                }
            };
        }

        private void tell(Runnable callback) {
            stream.toRouter(unlessClosed(callback));
        }

        @Override
        public void rows(ByteBuf buffer, int offset, int length, int count) {
            ByteBuf copy = buffer.copy(offset, length);
            tell(() -> Objects.requireNonNull(reply).rows(copy, 0, length, count));
        }

        @Override
        public void message(byte type, ByteBuf buffer, int offset, int length) {
            ByteBuf copy = buffer.copy(offset, length);
            tell(() -> Objects.requireNonNull(reply).message(type, copy, 0, length));
        }

        @Override
        public void ready(byte status) {
            tell(() -> finish(keep || status != 'I').ready(status));
        }

        @Override
        public void turnedBack(long epoch, byte status) {
            tell(() -> finish(keep || status != 'I').turnedBack(epoch, status));
        }

        @Override
        public void failed(Diagnostic cause, boolean sent) {
            tell(() -> finish(held).failed(cause, sent));
        }

        @Override
        public void lost(Diagnostic cause) {
            tell(() -> ended(cause));
        }

        @Override
        public void notification(ByteBuf buffer, int offset, int length) {
            throw new UnsupportedOperationException("a scripted shard sends no notifications");
        }
    }
}
