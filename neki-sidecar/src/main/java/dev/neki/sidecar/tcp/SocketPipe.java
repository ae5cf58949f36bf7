package dev.neki.sidecar.tcp;

import dev.neki.sidecar.remote.Pipe;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import org.jspecify.annotations.Nullable;

/** Either end of a pipe, as the handler that follows TLS in a socket's pipeline. */
abstract class SocketPipe extends SimpleChannelInboundHandler<ByteBuf> implements Pipe {
    /** The name of the protocol in TLS's negotiation, ALPN. */
    static final String PROTOCOL = "neki";

    private @Nullable Channel channel;
    private Pipe.@Nullable Reader reader;
    private boolean closed;

    /** The handshake has succeeded, and has agreed on this protocol if any. */
    abstract void secured(Channel socket, @Nullable String protocol);

    /** Until this is called, all input is dropped. */
    final void readInto(Pipe.Reader target) {
        reader = target;
    }

    @Override
    public final void write(ByteBuf bytes) {
        if (channel == null) {
            bytes.release();
        } else {
            var unused = channel.writeAndFlush(bytes, channel.voidPromise());
        }
    }

    @Override
    public final void close() {
        closed = true;
        if (channel != null) {
            var unused = channel.close();
        }
    }

    @Override
    public final void handlerAdded(ChannelHandlerContext context) {
        channel = context.channel();
        if (closed) {
            close();
        }
    }

    @Override
    public final void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslHandshakeCompletionEvent handshake && !handshake.isSuccess()) {
            exceptionCaught(context, handshake.cause());
        } else if (event instanceof SslHandshakeCompletionEvent) {
            secured(context.channel(), context.pipeline().get(SslHandler.class).applicationProtocol());
        }
    }

    @Override
    protected final void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        if (reader != null) {
            reader.read(bytes);
        }
    }

    @Override
    public final void channelInactive(ChannelHandlerContext context) {
        end("the other end has closed it");
    }

    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
        end(failure.getMessage() == null ? failure.toString() : failure.getMessage());
    }

    /** Reports the end in a task of its own, since a write can fail in the middle of a conversation's work. */
    private void end(String reason) {
        Pipe.Reader told = reader;
        if (channel != null && told != null) {
            channel.eventLoop().execute(() -> told.closed(reason));
        }
        close();
    }
}
