package dev.neki.sidecar.remote;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Sidecar;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;

/** The sidecar's end of a {@link RemoteConversation}. Postgres is paused while the router is behind. */
final class ServedConversation implements SidecarLink.Stream, Reply, Conversation.Listener {
    private final SidecarLink link;
    private final int stream;
    private final Conversation conversation;

    private long untakenBytes;
    private boolean keep;
    private boolean held;

    ServedConversation(SidecarLink link, int stream, Sidecar sidecar, long owner) {
        this.link = link;
        this.stream = stream;
        this.conversation = sidecar.open(link.loop(), owner, this);
    }

    @Override
    public void frame(byte type, ByteBuf buffer, int offset, int length) {
        int body = offset + Frames.HEADER;
        switch (type) {
            case FrameType.REQUEST -> {
                Request request = link.readRequest(buffer, offset, length);
                keep = request.keep();
                conversation.send(request, this);
            }
            case FrameType.COPY_DATA -> copy(ByteBufUtil.getBytes(buffer, body, length - Frames.HEADER));
            case FrameType.END_COPY -> conversation.endCopy(buffer.getBoolean(body));
            case FrameType.CANCEL -> conversation.cancel();
            case FrameType.TAKEN -> {
                untakenBytes -= buffer.getInt(body);
                if (untakenBytes < Link.WINDOW_BYTES) {
                    conversation.resume();
                }
            }
            default -> throw new IllegalArgumentException("a conversation got a frame of type " + type);
        }
    }

    @Override
    public void close() {
        conversation.close();
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        forward(buffer, offset, length);
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        forward(buffer, offset, length);
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        forward(buffer, offset, length);
    }

    @Override
    public void ready(byte status) {
        finish(keep || status != 'I');
        link.endFrame(link.beginFrame(stream, FrameType.READY).writeByte(status));
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        finish(keep || status != 'I');
        link.endFrame(link.beginFrame(stream, FrameType.STALE).writeByte(status).writeLong(epoch));
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        finish(held);
        link.sendFailure(stream, FrameType.FAILED, cause, sent);
    }

    @Override
    public void lost(Diagnostic cause) {
        link.sendFailure(stream, FrameType.LOST, cause, false);
    }

    private void copy(byte[] data) {
        conversation.copyData(
                data,
                data.length,
                () -> link.endFrame(link.beginFrame(stream, FrameType.TAKEN).writeInt(data.length)));
    }

    private void forward(ByteBuf buffer, int offset, int length) {
        untakenBytes += length;
        link.forward(stream, buffer, offset, length);
        if (untakenBytes >= Link.WINDOW_BYTES) {
            conversation.pause();
        }
    }

    private void finish(boolean holds) {
        held = holds;
        if (!holds) {
            link.forget(stream);
            conversation.close();
        }
    }
}
