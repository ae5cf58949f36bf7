package dev.neki.sidecar.remote;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.remote.v1.Acquire;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/** A lease in a remote sidecar. It has a stream to itself, so the sidecar sees it abandoned if the router dies. */
final class RemoteLease implements Lease, RouterLink.Stream {
    private final RouterLink link;
    private final CompletableFuture<Lease> granted;
    private final CompletableFuture<Boolean> unbroken = new CompletableFuture<>();
    private final int stream;

    private boolean releasing;

    private RemoteLease(RouterLink link, CompletableFuture<Lease> granted) {
        this.link = link;
        this.granted = granted;
        this.stream = link.open(this);
    }

    /** Asks for a lease, on the link's loop. One that comes after its future has been cancelled is given back. */
    static void acquire(RouterLink link, Acquire acquire, CompletableFuture<Lease> granted) {
        link.send(new RemoteLease(link, granted).stream, FrameType.ACQUIRE, acquire);
    }

    @Override
    public CompletableFuture<Boolean> release() {
        link.loop().execute(() -> {
            if (!unbroken.isDone() && !releasing) {
                releasing = true;
                link.send(stream, FrameType.RELEASE);
            }
        });
        return unbroken;
    }

    @Override
    public void abandon() {
        link.loop().execute(() -> {
            link.close(stream);
            unbroken.complete(false);
        });
    }

    @Override
    public void frame(byte type, ByteBuf buffer, int offset, int length, int count) {
        switch (type) {
            case FrameType.GRANTED -> {
                if (!granted.complete(this)) {
                    var unused = release();
                }
            }
            case FrameType.FAILED -> {
                link.forget(stream);
                ended(Link.failure(buffer, offset, length), false);
            }
            case FrameType.RELEASED -> {
                link.forget(stream);
                unbroken.complete(buffer.getBoolean(offset + Frames.HEADER));
            }
            default -> throw new IllegalArgumentException("a lease got a frame of type " + type);
        }
    }

    @Override
    public void ended(Diagnostic cause, boolean sent) {
        granted.completeExceptionally(cause.toException());
        unbroken.complete(false);
    }
}
