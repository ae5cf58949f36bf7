package dev.neki.server.workflows.stream.merge;

import dev.neki.eval.BigEndian;
import dev.neki.eval.ByteSink;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;

/**
 * Wraps messages for the replication protocol, and collects them into few writes.
 *
 * <pre>
 * CopyData: 'd' length | XLogData:  'w' position position time | a message of pgoutput
 * CopyData: 'd' length | keepalive: 'k' position time wants-reply
 * </pre>
 */
public final class MessageOutput {
    private static final int FLUSH_BYTES = 64 << 10;
    private static final Instant POSTGRES_EPOCH = Instant.parse("2000-01-01T00:00:00Z");

    private final Consumer<ByteSink> client;
    private ByteSink pending = new ByteSink();
    private int lengthOffset;

    /** Takes what sends whole CopyData messages. It may block. */
    public MessageOutput(Consumer<ByteSink> client) {
        this.client = client;
    }

    /** Tells the consumer that it has been sent every transaction before a position. */
    public void keepalive(long position, boolean wantsReply) {
        open('k');
        pending.putLong(position);
        pending.putLong(now());
        pending.putByte(wantsReply ? 1 : 0);
        end();
        flush();
    }

    /** Starts a message, and returns where its fields go. {@link #end} must follow them. */
    ByteSink begin(long position, int kind) {
        open('w');
        pending.putLong(position);
        pending.putLong(position);
        pending.putLong(now());
        pending.putByte(kind);
        return pending;
    }

    void end() {
        BigEndian.setInt(pending.array(), lengthOffset, pending.length() - lengthOffset);
        if (pending.length() >= FLUSH_BYTES) {
            flush();
        }
    }

    private void open(char kind) {
        pending.putByte('d');
        lengthOffset = pending.reserve(Integer.BYTES);
        pending.putByte(kind);
    }

    private void flush() {
        if (pending.length() > 0) {
            client.accept(pending);
            pending = new ByteSink();
        }
    }

    private static long now() {
        return ChronoUnit.MICROS.between(POSTGRES_EPOCH, Instant.now());
    }
}
