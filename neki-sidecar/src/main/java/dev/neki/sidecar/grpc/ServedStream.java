package dev.neki.sidecar.grpc;

import com.google.protobuf.UnsafeByteOperations;
import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.grpc.v1.Acquire;
import dev.neki.sidecar.grpc.v1.Nothing;
import dev.neki.sidecar.grpc.v1.RouterFrame;
import dev.neki.sidecar.grpc.v1.SidecarFrame;
import dev.neki.sidecar.grpc.v1.TurnedBack;
import dev.neki.sidecar.grpc.v1.Work;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.EventLoop;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The sidecar's end of one stream. The messages of one read from Postgres leave as one frame, together with the end of
 * the request if that is among them. Postgres is paused while the router is behind.
 */
final class ServedStream implements StreamObserver<RouterFrame>, Reply, Conversation.Listener {
    private static final int FRAME_BYTES = 64 * 1024;

    private final Sidecar sidecar;
    private final EventLoop loop;
    private final ServerCallStreamObserver<SidecarFrame> router;
    private final Runnable flush = this::flush;

    private @Nullable Login login;
    private Settings settings = Settings.NONE;
    private @Nullable Conversation conversation;
    private @Nullable Lease lease;
    private @Nullable ByteBuf unsent;
    private boolean keep;
    private boolean held;
    private boolean ended;

    private ServedStream(Sidecar sidecar, EventLoop loop, ServerCallStreamObserver<SidecarFrame> router) {
        this.sidecar = sidecar;
        this.loop = loop;
        this.router = router;
    }

    static ServedStream start(Sidecar sidecar, EventLoop loop, ServerCallStreamObserver<SidecarFrame> router) {
        ServedStream stream = new ServedStream(sidecar, loop, router);
        router.setOnReadyThreshold(Tuning.WINDOW_BYTES);
        router.setOnReadyHandler(stream::onRoom);
        router.setOnCancelHandler(stream::end);
        router.setOnCloseHandler(stream::end);
        return stream;
    }

    @Override
    public void onNext(RouterFrame frame) {
        switch (frame.getKindCase()) {
            case WORK -> work(frame.getWork());
            case COPY_DATA -> copy(frame.getCopyData().toByteArray());
            case END_COPY -> {
                if (conversation != null) {
                    conversation.endCopy(frame.getEndCopy());
                }
            }
            case CANCEL -> {
                if (conversation != null) {
                    conversation.cancel();
                }
            }
            case ACQUIRE -> acquire(frame.getAcquire());
            case RELEASE -> release();

            case KIND_NOT_SET -> throw new IllegalArgumentException("unknown kind of frame");
        }
    }

    @Override
    public void onError(Throwable failure) {
        end();
    }

    @Override
    public void onCompleted() {
        end();
        router.onCompleted();
    }

    private void work(Work work) {
        if (work.hasSession()) {
            login = Translation.login(work.getSession());
            settings = Translation.settings(work.getSession());
        }
        if (conversation == null) {
            conversation = sidecar.open(loop, work.getOwner(), this);
        }
        keep = work.getKeep();

        conversation.send(Translation.request(work, Objects.requireNonNull(login), settings), this);
    }

    private void copy(byte[] data) {
        Runnable taken = () -> send(SidecarFrame.newBuilder().setCopyTaken(data.length));
        if (conversation == null) {
            taken.run();
        } else {
            conversation.copyData(data, data.length, taken);
        }
    }

    private void acquire(Acquire acquire) {
        String database = acquire.getDatabase();
        CompletableFuture<Lease> result = switch (acquire.getPurposeCase()) {
            case SNAPSHOT, COMMIT -> {
                GateEntry entry = new GateEntry(
                        database, acquire.hasCommit() ? acquire.getCommit() : null, new TableSet(acquire.getTables()));
                yield acquire.getAtOnce() ? sidecar.enterAtOnce(entry) : sidecar.enter(entry);
            }
            case EPOCH_CHANGE -> sidecar.announceEpochChange(database);
            case PURPOSE_NOT_SET -> throw new IllegalArgumentException("unknown kind of lease");
        };
        var unused = result.whenCompleteAsync(
                (granted, failure) -> {
                    if (failure != null) {
                        failed(Failures.of(failure), false);
                    } else if (ended) {
                        granted.abandon();
                    } else {
                        lease = granted;
                        send(SidecarFrame.newBuilder().setGranted(Nothing.getDefaultInstance()));
                    }
                },
                loop);
    }

    private void release() {
        Lease released = Objects.requireNonNull(lease);
        lease = null;
        var unused = released.release()
                .thenAcceptAsync(unbroken -> send(SidecarFrame.newBuilder().setReleased(unbroken)), loop);
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        collect(buffer, offset, length);
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        collect(buffer, offset, length);
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        collect(buffer, offset, length);
    }

    @Override
    public void ready(byte status) {
        held = keep || status != 'I';
        finish(SidecarFrame.newBuilder().setReady(status));
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        held = keep || status != 'I';
        finish(SidecarFrame.newBuilder()
                .setTurnedBack(TurnedBack.newBuilder().setEpoch(epoch).setStatus(status)));
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        finish(SidecarFrame.newBuilder().setFailed(Translation.failure(cause, sent)));
    }

    @Override
    public void lost(Diagnostic cause) {
        send(SidecarFrame.newBuilder().setLost(Translation.failure(cause, false)));
    }

    /** A stream that holds nothing may serve another owner next. */
    private void finish(SidecarFrame.Builder frame) {
        if (!held && conversation != null) {
            conversation.close();
            conversation = null;
        }
        send(frame);
    }

    private void collect(ByteBuf buffer, int offset, int length) {
        if (unsent == null) {
            unsent = ByteBufAllocator.DEFAULT.heapBuffer(Math.max(length, 256));
            loop.execute(flush);
        }
        if (unsent.writeBytes(buffer, offset, length).readableBytes() >= FRAME_BYTES) {
            flush();
        }
    }

    private void flush() {
        if (unsent != null) {
            send(SidecarFrame.newBuilder());
        }
    }

    private void send(SidecarFrame.Builder frame) {
        ByteBuf messages = unsent;
        unsent = null;
        try {
            if (messages != null) {
                // The frame is serialized before onNext returns.
                frame.setMessages(UnsafeByteOperations.unsafeWrap(
                        messages.array(), messages.arrayOffset(), messages.readableBytes()));
            }
            if (!ended) {
                router.onNext(frame.build());
            }
        } finally {
            if (messages != null) {
                messages.release();
            }
        }
        if (conversation != null && !router.isReady()) {
            conversation.pause();
        }
    }

    private void onRoom() {
        if (conversation != null) {
            conversation.resume();
        }
    }

    private void end() {
        if (!loop.inEventLoop()) {
            loop.execute(this::end);
            return;
        }
        ended = true;
        if (conversation != null) {
            conversation.close();
            conversation = null;
        }
        if (lease != null) {
            lease.abandon();
            lease = null;
        }
    }
}
