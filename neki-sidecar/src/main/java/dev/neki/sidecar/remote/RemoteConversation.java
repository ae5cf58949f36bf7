package dev.neki.sidecar.remote;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A conversation with a remote sidecar. It has a stream for as long as the sidecar would lend it a connection. While paused, it
 * still delivers what arrives but does not report it as taken, so the sidecar stops within {@link Link#WINDOW_BYTES}.
 */
final class RemoteConversation implements Conversation, RouterLink.Stream {
    private final Supplier<RouterLink> links;
    private final long owner;
    private final Conversation.Listener listener;
    private final Queue<Runnable> awaitingRoom = new ArrayDeque<>(0);

    /** The link of the stream, while there is one. */
    private @Nullable RouterLink link;

    private @Nullable Reply reply;
    private @Nullable Diagnostic broken;
    private int stream;
    private long unreportedReplyBytes;
    private long untakenCopyBytes;
    private boolean keep;
    private boolean held;
    private boolean paused;
    private boolean closed;

    RemoteConversation(Supplier<RouterLink> links, long owner, Conversation.Listener listener) {
        this.links = links;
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
        } else if (link == null && !request.keep() && request.isEmpty()) {
            next.ready((byte) 'I');
        } else {
            reply = next;
            keep = request.keep();
            RouterLink open = link != null ? link : openStream();
            open.send(stream, request);
        }
    }

    @Override
    public void copyData(byte[] data, int length, Runnable ready) {
        if (reply != null && link != null) {
            untakenCopyBytes += length;
            link.endFrame(link.beginFrame(stream, FrameType.COPY_DATA).writeBytes(data, 0, length));
        }
        if (!closed) {
            awaitingRoom.add(ready);
            offerRoom();
        }
    }

    @Override
    public void endCopy(boolean succeeded) {
        if (reply != null && link != null) {
            link.endFrame(link.beginFrame(stream, FrameType.END_COPY).writeBoolean(succeeded));
        }
    }

    @Override
    public void pause() {
        paused = true;
    }

    @Override
    public void resume() {
        paused = false;
        reportTaken();
    }

    @Override
    public void cancel() {
        if (reply != null && link != null) {
            link.send(stream, FrameType.CANCEL);
        }
    }

    @Override
    public void close() {
        closed = true;
        reply = null;
        awaitingRoom.clear();
        closeStream();
    }

    @Override
    public void frame(byte type, ByteBuf buffer, int offset, int length, int count) {
        int body = offset + Frames.HEADER;
        switch (type) {
            case FrameType.READY -> {
                byte status = buffer.getByte(body);
                finish(keep || status != 'I').ready(status);
            }
            case FrameType.STALE -> {
                byte status = buffer.getByte(body);
                finish(keep || status != 'I').turnedBack(buffer.getLong(body + 1), status);
            }
            case FrameType.FAILED -> finish(held).failed(Link.failure(buffer, offset, length), buffer.getBoolean(body));
            case FrameType.LOST -> ended(Link.failure(buffer, offset, length), false);
            case FrameType.TAKEN -> untakenCopyBytes -= buffer.getInt(body);
            default -> deliver(type, buffer, offset, length, count);
        }
        offerRoom();
    }

    @Override
    public void ended(Diagnostic cause, boolean sent) {
        Reply waiting = reply;
        boolean breaks = held;
        reply = null;
        held = false;
        if (breaks) {
            broken = cause;
        }
        closeStream();
        try {
            if (waiting != null) {
                waiting.failed(cause, sent);
            }
            offerRoom();
        } finally {
            if (breaks && !closed) {
                listener.lost(cause);
            }
        }
    }

    private RouterLink openStream() {
        RouterLink open = links.get();
        link = open;
        stream = open.open(this);
        unreportedReplyBytes = 0;
        untakenCopyBytes = 0;
        open.endFrame(open.beginFrame(stream, FrameType.OPEN).writeLong(owner));
        return open;
    }

    private void deliver(byte type, ByteBuf buffer, int offset, int length, int count) {
        unreportedReplyBytes += length;
        if (type == 'A') {
            listener.notification(buffer, offset, length);
        } else if (reply != null && (type == 'D' || type == 'd')) {
            reply.rows(buffer, offset, length, count);
        } else if (reply != null) {
            reply.message(type, buffer, offset, length);
        }
        reportTaken();
    }

    private void reportTaken() {
        if (!paused && link != null && unreportedReplyBytes >= Link.WINDOW_BYTES / 4) {
            int taken = Math.toIntExact(unreportedReplyBytes);
            unreportedReplyBytes = 0;
            link.endFrame(link.beginFrame(stream, FrameType.TAKEN).writeInt(taken));
        }
    }

    private Reply finish(boolean holds) {
        Reply finished = Objects.requireNonNull(reply);
        reply = null;
        held = holds;
        if (!holds && link != null) {
            link.forget(stream);
            link = null;
        }
        return finished;
    }

    private void offerRoom() {
        while (!awaitingRoom.isEmpty() && (reply == null || untakenCopyBytes < Link.WINDOW_BYTES)) {
            awaitingRoom.remove().run();
        }
    }

    private void closeStream() {
        if (link != null) {
            link.close(stream);
            link = null;
        }
    }
}
