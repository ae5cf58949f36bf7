package dev.neki.sidecar.grpc;

import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.grpc.v1.Nothing;
import dev.neki.sidecar.grpc.v1.RouterFrame;
import dev.neki.sidecar.grpc.v1.SidecarFrame;
import dev.neki.sidecar.pool.MessageSplitter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A conversation with a remote sidecar. It has a stream for as long as the sidecar would lend it a connection. */
final class RemoteConversation implements Conversation, PooledStream.User {
    private final Link link;
    private final long owner;
    private final Conversation.Listener listener;
    private final MessageSplitter splitter = new MessageSplitter(this::deliver);
    private final Queue<Runnable> awaitingRoom = new ArrayDeque<>(0);
    private @Nullable PooledStream stream;
    private @Nullable Reply reply;
    private @Nullable Diagnostic broken;
    private boolean keep;
    private boolean held;
    private boolean paused;
    private boolean closed;

    RemoteConversation(Link link, long owner, Conversation.Listener listener) {
        this.link = link;
        this.owner = owner;
        this.listener = listener;
    }

    @Override
    public void send(Request request, Reply next) {
        if (reply != null) {
            throw Failures.overlap();
        }
        if (closed) {
            return;
        }
        if (broken != null) {
            next.failed(broken, false);
        } else if (stream == null && !request.keep() && request.isEmpty()) {
            next.ready((byte) 'I');
        } else {
            reply = next;
            keep = request.keep();
            if (stream == null) {
                stream = link.borrow(this);
                stream.setPaused(paused);
            }
            stream.send(owner, request);
        }
    }

    @Override
    public void copyData(byte[] data, int length, Runnable ready) {
        if (reply != null && stream != null) {
            stream.sendCopyData(data, length);
        }
        if (!closed) {
            awaitingRoom.add(ready);
            offerRoom();
        }
    }

    @Override
    public void endCopy(boolean succeeded) {
        if (reply != null && stream != null) {
            stream.send(RouterFrame.newBuilder().setEndCopy(succeeded));
        }
    }

    @Override
    public void pause() {
        setPaused(true);
    }

    @Override
    public void resume() {
        setPaused(false);
    }

    @Override
    public void cancel() {
        if (reply != null && stream != null) {
            stream.send(RouterFrame.newBuilder().setCancel(Nothing.getDefaultInstance()));
        }
    }

    @Override
    public void close() {
        closed = true;
        reply = null;
        awaitingRoom.clear();
        discardStream();
    }

    @Override
    public void frame(SidecarFrame frame) {
        if (!frame.getMessages().isEmpty()) {
            splitter.split(Unpooled.wrappedBuffer(frame.getMessages().toByteArray()));
        }
        if (closed) {
            return;
        }
        switch (frame.getEventCase()) {
            case READY -> {
                byte status = (byte) frame.getReady();
                finish(keep || status != 'I').ready(status);
            }
            case TURNED_BACK -> {
                byte status = (byte) frame.getTurnedBack().getStatus();
                finish(keep || status != 'I').turnedBack(frame.getTurnedBack().getEpoch(), status);
            }
            case FAILED ->
                finish(held)
                        .failed(
                                Translation.diagnostic(frame.getFailed()),
                                frame.getFailed().getSent());
            case LOST -> ended(Translation.diagnostic(frame.getLost()), false);
            case COPY_TAKEN, EVENT_NOT_SET -> {}
            case GRANTED, RELEASED -> throw new IllegalStateException("a lease's frame came to a conversation");
        }
        offerRoom();
    }

    @Override
    public void ended(Diagnostic cause, boolean left) {
        Reply waiting = reply;
        boolean breaks = held;
        reply = null;
        held = false;
        broken = breaks ? cause : null;
        discardStream();
        if (waiting != null) {
            waiting.failed(cause, left);
        }
        offerRoom();
        if (breaks && !closed) {
            listener.lost(cause);
        }
    }

    private void deliver(byte type, ByteBuf buffer, int offset, int length, int count) {
        if (type == 'A' && !closed) {
            listener.notification(buffer, offset, length);
        } else if (reply != null && (type == 'D' || type == 'd')) {
            reply.rows(buffer, offset, length, count);
        } else if (reply != null) {
            reply.message(type, buffer, offset, length);
        }
    }

    private Reply finish(boolean holds) {
        Reply finished = Objects.requireNonNull(reply);
        PooledStream used = stream;
        reply = null;
        held = holds;
        if (!holds && used != null) {
            stream = null;
            link.giveBack(used);
        }
        return finished;
    }

    private void offerRoom() {
        while (!awaitingRoom.isEmpty() && (reply == null || stream == null || stream.hasRoomForCopyData())) {
            awaitingRoom.remove().run();
        }
    }

    private void discardStream() {
        if (stream != null) {
            stream.discard();
            stream = null;
        }
    }

    private void setPaused(boolean value) {
        paused = value;
        if (stream != null) {
            stream.setPaused(value);
        }
    }
}
