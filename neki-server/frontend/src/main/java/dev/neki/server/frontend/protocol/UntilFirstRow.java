package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.sidecar.Reply;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Holds a read's reply back until its first row or an error. If neither comes, the client hears nothing of it. */
final class UntilFirstRow implements Reply {
    private final Reply client;
    private final Runnable whenEmpty;
    private final ByteBuf held = Unpooled.buffer(Frames.HEADER);
    private boolean released;

    UntilFirstRow(Reply client, Runnable whenEmpty) {
        this.client = client;
        this.whenEmpty = whenEmpty;
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        release();
        client.rows(buffer, offset, length, count);
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        if (released || type == 'E') {
            release();
            client.message(type, buffer, offset, length);
        } else {
            held.writeBytes(buffer, offset, length);
        }
    }

    private void release() {
        released = true;
        while (held.isReadable()) {
            int start = held.readerIndex();
            int size = Frames.size(held, start);
            client.message(held.getByte(start), held, start, size);
            held.skipBytes(size);
        }
    }

    @Override
    public void ready(byte status) {
        if (released) {
            client.ready(status);
        } else {
            whenEmpty.run();
        }
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        client.turnedBack(epoch, status);
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        client.failed(cause, sent);
    }
}
