package dev.neki.sidecar.remote;

import dev.neki.sidecar.Failures;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.remote.v1.Acquire;
import io.netty.buffer.ByteBuf;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The sidecar's end of a {@link RemoteLease}. */
final class ServedLease implements SidecarLink.Stream {
    private final SidecarLink link;
    private final int stream;

    private @Nullable Lease lease;
    private boolean closed;

    private ServedLease(SidecarLink link, int stream) {
        this.link = link;
        this.stream = stream;
    }

    static ServedLease acquire(SidecarLink link, int stream, Sidecar sidecar, Acquire acquire) {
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
        ServedLease served = new ServedLease(link, stream);
        var unused = result.whenCompleteAsync(served::answer, link.loop());
        return served;
    }

    /** Takes {@link FrameType#RELEASE}, the only frame that follows. */
    @Override
    public void frame(byte type, ByteBuf buffer, int offset, int length) {
        link.forget(stream);
        var unused = Objects.requireNonNull(lease)
                .release()
                .thenAcceptAsync(
                        unbroken -> link.endFrame(
                                link.beginFrame(stream, FrameType.RELEASED).writeBoolean(unbroken)),
                        link.loop());
    }

    @Override
    public void close() {
        closed = true;
        if (lease != null) {
            lease.abandon();
        }
    }

    private void answer(Lease granted, @Nullable Throwable failure) {
        if (failure != null) {
            link.forget(stream);
            link.sendFailure(stream, FrameType.FAILED, Failures.of(failure), false);
        } else if (closed) {
            granted.abandon();
        } else {
            lease = granted;
            link.send(stream, FrameType.GRANTED);
        }
    }
}
