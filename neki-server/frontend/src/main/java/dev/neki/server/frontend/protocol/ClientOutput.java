package dev.neki.server.frontend.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.pgwire.codec.LateFlush;
import dev.neki.server.engine.virtualcatalog.QuotedCode;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.socket.DuplexChannel;
import java.nio.charset.Charset;
import java.util.Iterator;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Collects what goes to the client into few writes. The thread that runs the session uses it. */
final class ClientOutput {
    private static final int FIRST_CAPACITY = 1024;
    private static final int FLUSH_BYTES = 64 * 1024;
    private static final int LINGER_SECONDS = 10;

    /** Notices and notifications cannot wait for the client, which is dropped when it is this far behind. */
    private static final int MAX_BACKLOG_BYTES = 16 << 20;

    private static final int MAX_QUEUED_NOTICES = 1000;
    private static final Diagnostic TOO_FAR_BEHIND = Diagnostic.fatal(
            SqlState.PROGRAM_LIMIT_EXCEEDED, "the client is too far behind with notices and notifications");

    private final Channel channel;
    private final LateFlush flusher;
    private final AtomicInteger queuedNotices = new AtomicInteger();
    private final AtomicLong notificationBytes = new AtomicLong();
    private final Queue<Diagnostic> notices = new ConcurrentLinkedQueue<>();
    private @Nullable ByteBuf pending;
    private volatile Charset charset = UTF_8;
    private volatile @Nullable Thread writer;
    private Runnable whenWritable = () -> {};
    private Runnable whenNotified = () -> {};
    private final Queue<BackendMessage.NotificationResponse> notifications = new ConcurrentLinkedQueue<>();

    /** How many of those, from the first, can no longer be dropped. */
    private int keptNotifications;

    ClientOutput(Channel channel) {
        this.channel = channel;
        this.flusher = new LateFlush(channel);
    }

    Charset charset() {
        return charset;
    }

    void setCharset(Charset value) {
        charset = value;
    }

    /** Sets what runs on the event loop when the client has caught up, and when a notification waits. */
    void setListeners(Runnable writable, Runnable notified) {
        whenWritable = writable;
        whenNotified = notified;
    }

    /** Returns the buffer to append whole messages to, after any notices that have come. */
    ByteBuf buffer() {
        ByteBuf buffer = pending;
        if (buffer == null) {
            buffer = channel.alloc().ioBuffer(FIRST_CAPACITY);
            pending = buffer;
        }
        writeNotices(buffer);
        return buffer;
    }

    private void writeNotices(ByteBuf buffer) {
        for (Diagnostic notice = notices.poll(); notice != null; notice = notices.poll()) {
            queuedNotices.decrementAndGet();
            BackendMessage.write(buffer, new BackendMessage.NoticeResponse(QuotedCode.asWritten(notice)), charset);
        }
    }

    void write(BackendMessage message) {
        BackendMessage.write(buffer(), message, charset);
    }

    void ready(TransactionStatus status) {
        buffer().writeByte('Z').writeInt(Integer.BYTES + 1).writeByte(status.code());
    }

    /** Appends whole messages from a virtual thread, and blocks while the client is behind. */
    void writeBlocking(byte[] messages, int offset, int length) {
        buffer().ensureWritable(length).writeBytes(messages, offset, length);
        if (isFull()) {
            flushBlocking();
        }
    }

    /** Flushes from a virtual thread, and blocks while the client is behind. */
    void flushBlocking() {
        flush();
        writer = Thread.currentThread();
        while (!channel.isWritable() && channel.isActive()) {
            LockSupport.park(this);
        }
        writer = null;
        if (!channel.isActive()) {
            throw Errors.CONNECTION_LOST.toException();
        }
    }

    /** Queues a notice. Any thread may call it. */
    void notice(Diagnostic notice) {
        notices.add(notice);
        if (queuedNotices.addAndGet(1) > MAX_QUEUED_NOTICES || notice.message().length() > FLUSH_BYTES) {
            // The protocol allows a notice between any two messages, so these need not wait for the statement.
            ByteBuf early = channel.alloc().ioBuffer();
            writeNotices(early);
            var unused = channel.writeAndFlush(early, channel.voidPromise());
            dropIfBehind(0);
        }
    }

    private boolean dropIfBehind(long queued) {
        boolean behind = !channel.isActive() || queued + channel.bytesBeforeWritable() > MAX_BACKLOG_BYTES;
        if (behind && channel.isActive()) {
            terminate(TOO_FAR_BEHIND);
            var unused = channel.close();
        }
        return behind;
    }

    /** Queues a notification, on the event loop. */
    void notification(BackendMessage.NotificationResponse notification) {
        if (!dropIfBehind(notificationBytes.addAndGet(notification.payload().length() + 100L))) {
            notifications.add(notification);
            whenNotified.run();
        }
    }

    void keepNotifications() {
        keptNotifications = notifications.size();
    }

    void dropNotifications(Set<String> channels) {
        Iterator<BackendMessage.NotificationResponse> waiting = notifications.iterator();
        for (int index = 0; waiting.hasNext(); index++) {
            if (channels.contains(waiting.next().channel()) && index >= keptNotifications) {
                waiting.remove();
            }
        }
    }

    /** One that the client's encoding cannot spell ends the session, as it does in Postgres. */
    void writeNotifications() {
        keptNotifications = 0;
        try {
            for (BackendMessage next = notifications.poll(); next != null; next = notifications.poll()) {
                notificationBytes.set(0);
                write(next);
            }
        } catch (PostgresException untranslatable) {
            flush();
            terminate(untranslatable.diagnostic());
        }
    }

    boolean isFull() {
        return pending != null && pending.readableBytes() >= FLUSH_BYTES;
    }

    boolean isWritable() {
        return channel.isWritable();
    }

    void flush() {
        ByteBuf buffer = pending;
        if (buffer != null) {
            pending = null;
            var unused = channel.writeAndFlush(buffer, channel.voidPromise());
        }
    }

    /** Flushes, on the event loop, once the loop has handled all else that has arrived. */
    void flushSoon() {
        ByteBuf buffer = pending;
        if (buffer != null) {
            pending = null;
            flusher.write(buffer);
        }
    }

    void writabilityChanged() {
        LockSupport.unpark(writer);
        if (channel.isWritable()) {
            whenWritable.run();
        }
    }

    /** Sends a last error and closes the connection. Any thread may call it. */
    void terminate(Diagnostic cause) {
        var unused = writeFatal(cause).addListener(ChannelFutureListener.CLOSE);
        // A client that does not read never lets that write end.
        closeAfter(1);
    }

    /**
     * Does as {@link #terminate} for a client that may still be sending. Closing a socket with unread input resets it, and the
     * client would then never read the error.
     */
    void terminateAndDiscardInput(Diagnostic cause) {
        if (!(channel instanceof DuplexChannel socket)) {
            terminate(cause);
            return;
        }
        var unused = writeFatal(cause).addListener(written -> {
            var unusedShutdown = socket.shutdownOutput();
        });
        closeAfter(LINGER_SECONDS);
    }

    private ChannelFuture writeFatal(Diagnostic cause) {
        ByteBuf last = channel.alloc().ioBuffer();
        BackendMessage.write(
                last, new BackendMessage.ErrorResponse(cause.withSeverity(Diagnostic.Severity.FATAL)), charset);
        return channel.writeAndFlush(last);
    }

    private void closeAfter(int seconds) {
        Runnable close = () -> {
            var unused = channel.close();
        };
        var unused = channel.eventLoop().schedule(close, seconds, TimeUnit.SECONDS);
    }

    void close() {
        flush();
        var unused = channel.flush().close();
    }
}
