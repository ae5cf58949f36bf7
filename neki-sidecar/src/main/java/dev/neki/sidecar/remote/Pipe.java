package dev.neki.sidecar.remote;

import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;

/** An authenticated stream of bytes between a router and a sidecar. All calls and callbacks happen on one event loop. */
public interface Pipe {
    /** How long a router tries to connect. */
    int CONNECT_MILLIS = 10_000;
    /** Sends bytes at once, and releases them. The sidecar writes first, so a router never writes before it has read. */
    void write(ByteBuf bytes);

    void close();

    /** Hears what comes out of a pipe. Only the first report of its end counts. */
    interface Reader {
        /** Takes bytes, which are borrowed for the call and may end anywhere. */
        void read(ByteBuf bytes);

        void closed(String reason);

        /** The pipe has ended because the other end speaks another protocol. */
        void incompatible(String reason);
    }

    /** Opens pipes to one sidecar. */
    interface Dialer {
        /** Returns at once. A failure to connect goes to the reader. */
        Pipe dial(EventLoop loop, Reader reader);
    }
}
