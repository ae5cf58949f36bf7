package dev.neki.sidecar.tcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.remote.SidecarLink;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A sidecar's end of a pipe. */
final class AcceptedSocket extends SocketPipe {
    private static final byte[] REFUSAL =
            "the sidecar serves the transport tcp, not grpc; run the same release and transport at both ends"
                    .getBytes(UTF_8);
    private static final int HTTP2_SETTINGS = 4;
    private static final int HTTP2_GOAWAY = 7;
    private static final int HTTP2_REFUSED_STREAM = 7;

    private final Sidecar sidecar;

    AcceptedSocket(Sidecar sidecar) {
        this.sidecar = sidecar;
    }

    @Override
    void secured(Channel socket, @Nullable String protocol) {
        if (PROTOCOL.equals(protocol)) {
            readInto(SidecarLink.serve(sidecar, socket.eventLoop(), this));
        } else {
            write(refusalInHttp2(socket.alloc().buffer()));
            // Closing now would reset the connection before the router has read why.
            var unused = socket.eventLoop().schedule(this::close, 1, TimeUnit.SECONDS);
        }
    }

    /** A router on gRPC, as all of older releases are, shows the text of a GOAWAY frame in its error. */
    private static ByteBuf refusalInHttp2(ByteBuf out) {
        http2Header(out, HTTP2_SETTINGS, 0);
        http2Header(out, HTTP2_GOAWAY, 2 * Integer.BYTES + REFUSAL.length);
        int lastStream = 0;
        return out.writeInt(lastStream).writeInt(HTTP2_REFUSED_STREAM).writeBytes(REFUSAL);
    }

    private static void http2Header(ByteBuf out, int type, int length) {
        int flags = 0;
        int stream = 0;
        out.writeMedium(length).writeByte(type).writeByte(flags).writeInt(stream);
    }
}
