package dev.neki.sidecar.remote;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Request;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A router's end of one connection to a sidecar. Nothing leaves before the sidecar's greeting has come. */
final class RouterLink extends Link {
    private static final Logger LOG = LoggerFactory.getLogger(RouterLink.class);

    /** A conversation, a lease or a call, for as long as the sidecar holds something for it. */
    interface Stream {
        /** Takes what {@link Link#frame} takes. */
        void frame(byte type, ByteBuf buffer, int offset, int length, int count);

        /**
         * The stream has ended before its time.
         *
         * @param sent whether anything written to it may have reached the sidecar
         */
        void ended(Diagnostic cause, boolean sent);
    }

    private final String sidecar;
    private final IntObjectMap<Stream> streams = new IntObjectHashMap<>();
    private final RequestCodec requests = new RequestCodec();

    private @Nullable Pipe pipe;
    private int lastStream;
    private boolean greeted;

    /** Takes the words by which errors name the sidecar. */
    RouterLink(EventLoop loop, String sidecar) {
        super(loop);
        this.sidecar = sidecar;
    }

    String sidecar() {
        return sidecar;
    }

    void dial(Pipe.Dialer dialer) {
        if (!isClosed()) {
            pipe = dialer.dial(loop(), this);
        }
    }

    /** Returns a stream's number. Numbers are not used again soon, so a late frame never reaches another stream. */
    int open(Stream stream) {
        do {
            // The map probes linearly, which consecutive numbers would slow down.
            lastStream += 0x9E3779B1;
        } while (streams.containsKey(lastStream));
        streams.put(lastStream, stream);
        return lastStream;
    }

    void send(int stream, Request request) {
        try {
            ByteBuf out = beginFrame(stream, FrameType.REQUEST);
            requests.write(request, out);
            endFrame(out);
        } catch (RuntimeException | OutOfMemoryError failure) {
            // Half of a frame would be taken for the start of the next.
            closed(failure.toString());
        }
    }

    /** Forgets a stream that the sidecar has ended. */
    void forget(int stream) {
        streams.remove(stream);
    }

    /** Ends a stream, and with it whatever the sidecar holds for it. It hears nothing more. */
    void close(int stream) {
        if (streams.remove(stream) != null) {
            send(stream, FrameType.CLOSE);
        }
    }

    @Override
    void frame(int stream, byte type, ByteBuf buffer, int offset, int length, int count) {
        if (!greeted) {
            greet(type == FrameType.GREETING ? buffer.getInt(offset + Frames.HEADER) : 0);
            return;
        }
        Stream receiver = streams.get(stream);
        if (receiver == null) {
            return;
        }
        try {
            receiver.frame(type, buffer, offset, length, count);
        } catch (RuntimeException | OutOfMemoryError failure) {
            // One session's fault must not end the others' transactions.
            LOG.error("a reply from {} could not be handled", sidecar, failure);
            close(stream);
            end(receiver, Failures.of(failure), true);
        }
    }

    @Override
    public void closed(String reason) {
        fail(
                greeted
                        ? Diagnostic.error(SqlState.CONNECTION_FAILURE, "lost the connection to " + sidecar)
                                .withDetail(reason)
                        : Diagnostic.error(
                                SqlState.UNABLE_TO_CONNECT, "could not connect to " + sidecar + ": " + reason));
    }

    @Override
    public void incompatible(String reason) {
        fail(Diagnostic.error(SqlState.PROTOCOL_VIOLATION, "cannot use " + sidecar + ": " + reason));
    }

    /** Closes the connection, and ends all of its streams. */
    void fail(Diagnostic cause) {
        if (!shutDown()) {
            return;
        }
        if (pipe != null) {
            pipe.close();
        }
        List<Stream> cutOff = List.copyOf(streams.values());
        streams.clear();
        cutOff.forEach(stream -> end(stream, cause, greeted));
    }

    private void end(Stream stream, Diagnostic cause, boolean sent) {
        try {
            stream.ended(cause, sent);
        } catch (RuntimeException failure) {
            LOG.error("a failure of {} could not be handled", sidecar, failure);
        }
    }

    private void greet(int version) {
        if (version != PROTOCOL_VERSION) {
            incompatible("the router speaks protocol %d and the sidecar %d; run the same release of both"
                    .formatted(PROTOCOL_VERSION, version));
        } else if (pipe != null) {
            greeted = true;
            writeTo(pipe);
        }
    }
}
