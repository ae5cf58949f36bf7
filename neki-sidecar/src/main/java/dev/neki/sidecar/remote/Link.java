package dev.neki.sidecar.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.MessageSplitter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.EventLoop;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One end of a pipe that carries many numbered streams. Frames gather until the event loop has handled all that is ready, and
 * then leave in one write. Use it on that loop only.
 *
 * <pre>
 * router:   SWITCH_STREAM 7, OPEN, REQUEST, SWITCH_STREAM 8, ACQUIRE
 * sidecar:  SWITCH_STREAM 8, GRANTED, SWITCH_STREAM 7, BindComplete, DataRow, CommandComplete, READY
 * </pre>
 *
 * <p>Both ends always read on, so no stream holds up another. Each stream instead limits what it has on its way.
 */
abstract sealed class Link implements Pipe.Reader permits RouterLink, SidecarLink {
    static final int PROTOCOL_VERSION = 3;

    /** How many bytes a stream sends before it waits for {@link FrameType#TAKEN}. */
    static final int WINDOW_BYTES = 512 * 1024;

    private static final Logger LOG = LoggerFactory.getLogger(Link.class);
    private static final int FULL_WRITE_BYTES = 64 * 1024;
    private static final int HEARTBEAT_SECONDS = 5;
    private static final int SILENT_BEATS_ALLOWED = 4;

    private final EventLoop loop;
    private final MessageSplitter splitter = new MessageSplitter(this::split);
    private final Runnable flush = this::flush;
    private final Future<?> heartbeats;

    private @Nullable Pipe pipe;
    private @Nullable ByteBuf unsent;
    private int writtenStream;
    private int readStream;
    private int frameStart;
    private int silentBeats;
    private boolean closed;

    Link(EventLoop loop) {
        this.loop = loop;
        this.heartbeats =
                loop.scheduleWithFixedDelay(this::beat, HEARTBEAT_SECONDS, HEARTBEAT_SECONDS, TimeUnit.SECONDS);
    }

    /** Takes one frame, or a run of {@code count} rows. The range includes the header, and is borrowed for the call. */
    abstract void frame(int stream, byte type, ByteBuf buffer, int offset, int length, int count);

    final EventLoop loop() {
        return loop;
    }

    final boolean isClosed() {
        return closed;
    }

    /** Starts writing to a pipe, beginning with the frames that have gathered so far. */
    final void writeTo(Pipe ready) {
        pipe = ready;
        flush();
    }

    /** Starts a frame, and returns the buffer for its body. Call {@link #endFrame} next. */
    final ByteBuf beginFrame(int stream, byte type) {
        ByteBuf out = bufferFor(stream);
        frameStart = Frames.begin(out, (char) type);
        return out;
    }

    final void endFrame(ByteBuf out) {
        Frames.end(out, frameStart);
        flushIfFull(out);
    }

    final void send(int stream, byte type) {
        endFrame(beginFrame(stream, type));
    }

    final void send(int stream, byte type, MessageLite body) {
        endFrame(beginFrame(stream, type).writeBytes(body.toByteArray()));
    }

    final void sendFailure(int stream, byte type, Diagnostic cause, boolean sent) {
        ByteBuf out = beginFrame(stream, type).writeBoolean(sent);
        BackendMessage.write(out, new BackendMessage.ErrorResponse(cause), UTF_8);
        endFrame(out);
    }

    /** Passes on whole messages from Postgres. */
    final void forward(int stream, ByteBuf messages, int offset, int length) {
        flushIfFull(bufferFor(stream).writeBytes(messages, offset, length));
    }

    /** Reads the error of a frame that {@link #sendFailure} has written. */
    static Diagnostic failure(ByteBuf buffer, int offset, int length) {
        return Connection.diagnostic(buffer, offset + Frames.HEADER + 1, length - Frames.HEADER - 1);
    }

    /** Reads the body of a frame that holds a protobuf message. */
    static <M> M body(Parser<M> parser, ByteBuf buffer, int offset, int length) {
        return parse(parser, buffer, offset + Frames.HEADER, length - Frames.HEADER);
    }

    static <M> M parse(Parser<M> parser, ByteBuf buffer, int offset, int length) {
        try {
            return parser.parseFrom(ByteBufUtil.getBytes(buffer, offset, length));
        } catch (InvalidProtocolBufferException invalid) {
            throw new IllegalArgumentException(invalid);
        }
    }

    @Override
    public final void read(ByteBuf bytes) {
        if (closed) {
            return;
        }
        silentBeats = 0;
        try {
            splitter.split(bytes);
        } catch (RuntimeException | OutOfMemoryError failure) {
            LOG.error("closing a connection between a router and a sidecar", failure);
            closed(failure.toString());
        }
        if (closed) {
            splitter.release();
        }
    }

    /** Drops what is unsent, and tells whether the link was open until now. */
    final boolean shutDown() {
        if (closed) {
            return false;
        }
        closed = true;
        heartbeats.cancel(false);
        splitter.release();
        flush();
        return true;
    }

    private void split(byte type, ByteBuf buffer, int offset, int length, int count) {
        if (type == FrameType.SWITCH_STREAM) {
            readStream = buffer.getInt(offset + Frames.HEADER);
        } else if (type != FrameType.HEARTBEAT && !closed) {
            frame(readStream, type, buffer, offset, length, count);
        }
    }

    private ByteBuf bufferFor(int stream) {
        ByteBuf out = unsent;
        if (out == null) {
            out = ByteBufAllocator.DEFAULT.directBuffer(1024);
            unsent = out;
            loop.execute(flush);
        }
        if (stream != writtenStream) {
            writtenStream = stream;
            int start = Frames.begin(out, (char) FrameType.SWITCH_STREAM);
            Frames.end(out.writeInt(stream), start);
        }
        return out;
    }

    private void flushIfFull(ByteBuf out) {
        if (out.readableBytes() >= FULL_WRITE_BYTES) {
            flush();
        }
    }

    private void flush() {
        ByteBuf out = unsent;
        if (out != null && closed) {
            unsent = null;
            out.release();
        } else if (out != null && pipe != null) {
            unsent = null;
            pipe.write(out);
        }
    }

    private void beat() {
        if (++silentBeats > SILENT_BEATS_ALLOWED) {
            closed("it has been silent for " + SILENT_BEATS_ALLOWED * HEARTBEAT_SECONDS + " seconds");
        } else {
            send(writtenStream, FrameType.HEARTBEAT);
        }
    }
}
