package dev.neki.sidecar.remote;

import dev.neki.pgwire.Frames;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.remote.v1.Acquire;
import dev.neki.sidecar.remote.v1.Call;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.List;

/** A sidecar's end of one connection from a router. When it ends, its conversations are closed and its leases abandoned. */
public final class SidecarLink extends Link {
    /** What the sidecar holds for one of the router's streams. */
    interface Stream {
        /** Takes a frame after the stream's first. The range includes the header, and is borrowed for the call. */
        void frame(byte type, ByteBuf buffer, int offset, int length);

        void close();
    }

    private final Sidecar sidecar;
    private final Pipe pipe;
    private final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
    private final RequestCodec requests = new RequestCodec();

    private SidecarLink(Sidecar sidecar, EventLoop loop, Pipe pipe) {
        super(loop);
        this.sidecar = sidecar;
        this.pipe = pipe;
    }

    /** Greets a router that has been authenticated, and returns the reader of what it sends. Call it on the pipe's loop. */
    public static Pipe.Reader serve(Sidecar sidecar, EventLoop loop, Pipe pipe) {
        SidecarLink link = new SidecarLink(sidecar, loop, pipe);
        link.writeTo(pipe);
        link.endFrame(link.beginFrame(0, FrameType.GREETING).writeInt(PROTOCOL_VERSION));
        return link;
    }

    /** Forgets a stream on which nothing is held any more. The router does the same when it reads the stream's last frame. */
    void forget(int stream) {
        streams.remove(stream);
    }

    Request readRequest(ByteBuf buffer, int offset, int length) {
        return requests.read(buffer.slice(offset + Frames.HEADER, length - Frames.HEADER));
    }

    @Override
    void frame(int stream, byte type, ByteBuf buffer, int offset, int length, int count) {
        switch (type) {
            case FrameType.OPEN ->
                streams.put(
                        stream, new ServedConversation(this, stream, sidecar, buffer.getLong(offset + Frames.HEADER)));
            case FrameType.ACQUIRE ->
                streams.put(
                        stream,
                        ServedLease.acquire(this, stream, sidecar, body(Acquire.parser(), buffer, offset, length)));
            case FrameType.CALL ->
                ServedCall.answer(this, stream, sidecar, body(Call.parser(), buffer, offset, length));
            case FrameType.CLOSE -> {
                Stream closed = streams.remove(stream);
                if (closed != null) {
                    closed.close();
                }
            }
            default -> {
                // A cancel, or COPY data, may have crossed the end of its request.
                Stream receiver = streams.get(stream);
                if (receiver != null) {
                    receiver.frame(type, buffer, offset, length);
                } else if (type == FrameType.REQUEST) {
                    throw new IllegalStateException("a request came for a conversation that has ended");
                }
            }
        }
    }

    @Override
    public void closed(String reason) {
        if (shutDown()) {
            pipe.close();
            List<Stream> cutOff = List.copyOf(streams.values());
            streams.clear();
            cutOff.forEach(Stream::close);
        }
    }

    @Override
    public void incompatible(String reason) {
        closed(reason);
    }
}
