package dev.neki.server.coordinator.stream;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.StreamingReply;
import io.netty.buffer.ByteBuf;

/** The reply to the request that opens a call through a helper, with its place among the savepoints. */
final class OpeningReply implements StreamingReply {
    private final BufferedReply reply;
    private final long number;

    /** Takes the number by which a rollback to a savepoint decides whether to cancel the request. */
    OpeningReply(BufferedReply reply, long number) {
        this.reply = reply;
        this.number = number;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public void markAbandoned() {}

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        reply.rows(buffer, offset, length, count);
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        reply.message(type, buffer, offset, length);
    }

    @Override
    public void ready(byte status) {
        reply.ready(status);
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        reply.turnedBack(epoch, status);
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        reply.failed(cause, sent);
    }
}
