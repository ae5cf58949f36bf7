package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.codec.FrontendDecoder;
import dev.neki.server.coordinator.connection.Futures;
import io.netty.channel.EventLoop;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The client's messages that are not yet handled; on the event loop, but for {@link #take}.
 *
 * <p>It reads ahead to the next Sync or Query and no further, since what comes after may be in another encoding.
 */
final class ClientInput {
    private static final int READ_AHEAD = 256;
    private static final int LARGE_READ_AHEAD = 2;
    private static final int LARGE_BYTES = 64 * 1024;
    private static final int COPY_READ_AHEAD_BYTES = 256 * 1024;

    private final FrontendDecoder decoder;
    private final EventLoop loop;
    private final List<FrontendMessage> messages = new ArrayList<>();
    private int head;
    private long copyBytes;
    private int large;
    private boolean paused;
    private @Nullable CompletableFuture<List<FrontendMessage>> taker;
    private @Nullable Diagnostic interruption;

    ClientInput(FrontendDecoder decoder, EventLoop loop) {
        this.decoder = decoder;
        this.loop = loop;
    }

    /** Adds a message, and tells whether it ends what is read ahead. */
    boolean add(FrontendMessage message) {
        messages.add(message);
        if (message instanceof FrontendMessage.CopyData copy) {
            copyBytes += copy.data().length() + 64;
            paused = copyBytes > COPY_READ_AHEAD_BYTES;
        } else {
            large += isLarge(message) ? 1 : 0;
            paused = messages.size() - head >= READ_AHEAD
                    || large > LARGE_READ_AHEAD
                    || message instanceof FrontendMessage.Sync
                    || message instanceof FrontendMessage.Query;
        }
        if (paused) {
            decoder.pause();
        }
        return paused;
    }

    private static boolean isLarge(FrontendMessage message) {
        return message instanceof FrontendMessage.FunctionCall
                || (message instanceof FrontendMessage.Bind bind
                        && bind.parameters().array().length > LARGE_BYTES)
                || (message instanceof FrontendMessage.Parse parse
                        && parse.sql().length() > LARGE_BYTES);
    }

    /** Returns the message so many places ahead, if it has come. */
    @Nullable
    FrontendMessage peek(int ahead) {
        return head + ahead < messages.size() ? messages.get(head + ahead) : null;
    }

    @Nullable
    FrontendMessage poll() {
        FrontendMessage next = peek(0);
        if (next != null) {
            skip(1);
        }
        return next;
    }

    void skip(int count) {
        head += count;
        if (head == messages.size()) {
            messages.clear();
            head = 0;
            copyBytes = 0;
            large = 0;
        }
    }

    /** Reads on, once all messages are handled. New ones may arrive before it returns. */
    void resume(Charset charset) {
        if (paused && messages.isEmpty()) {
            paused = false;
            decoder.charset(charset);
            decoder.resume();
        }
    }

    /** Blocks a thread that runs a COPY for the next messages: a run of CopyData, one of another kind, or none in time. */
    List<FrontendMessage> take(Charset charset, Duration patience) {
        CompletableFuture<List<FrontendMessage>> next = new CompletableFuture<>();
        loop.execute(() -> {
            taker = next;
            serveTaker();
            resume(charset);
            if (!next.isDone()) {
                Future<?> timer = loop.schedule(() -> giveUp(next), patience.toNanos(), TimeUnit.NANOSECONDS);
                Futures.detach(next.whenComplete((messages, failure) -> timer.cancel(false)));
            }
        });
        return Futures.await(next);
    }

    /** Blocks such a thread for the run of CopyData that has already come, even after an interruption. */
    List<FrontendMessage.CopyData> takeCopyData() {
        return Futures.await(CompletableFuture.supplyAsync(
                () -> {
                    List<FrontendMessage.CopyData> run = new ArrayList<>();
                    while (peek(0) instanceof FrontendMessage.CopyData data) {
                        run.add(data);
                        skip(1);
                    }
                    return run;
                },
                loop));
    }

    private void giveUp(CompletableFuture<List<FrontendMessage>> waiting) {
        if (!waiting.isDone()) {
            taker = null;
            waiting.complete(List.of());
        }
    }

    /** Hands messages to the thread that waits for them, if there is one. */
    void serveTaker() {
        CompletableFuture<List<FrontendMessage>> waiting = taker;
        if (waiting == null || (interruption == null && peek(0) == null)) {
            return;
        }
        taker = null;
        if (interruption != null) {
            waiting.completeExceptionally(interruption.toException());
            return;
        }
        int count = 1;
        while (peek(count - 1) instanceof FrontendMessage.CopyData && peek(count) instanceof FrontendMessage.CopyData) {
            count++;
        }
        List<FrontendMessage> taken = List.copyOf(messages.subList(head, head + count));
        skip(count);
        waiting.complete(taken);
    }

    /** Fails {@link #take} from now on, or no longer if the cause is null. */
    void interrupt(@Nullable Diagnostic cause) {
        interruption = cause;
        serveTaker();
    }
}
