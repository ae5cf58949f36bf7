package dev.neki.sidecar.grpc;

import com.google.protobuf.UnsafeByteOperations;
import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.grpc.v1.RouterFrame;
import dev.neki.sidecar.grpc.v1.SidecarFrame;
import dev.neki.sidecar.grpc.v1.SidecarServiceGrpc;
import dev.neki.sidecar.grpc.v1.Work;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/** The router's end of one stream. It outlives its users, and serves one at a time on its link's loop. */
final class PooledStream extends ClientCall.Listener<SidecarFrame> {
    /** Whoever has borrowed a stream. */
    interface User {
        void frame(SidecarFrame frame);

        /**
         * The stream has ended.
         *
         * @param left whether anything sent on it may have reached the sidecar
         */
        void ended(Diagnostic cause, boolean left);
    }

    private final Link link;
    private final ManagedChannel channel;
    private @Nullable ClientCall<RouterFrame, SidecarFrame> call;
    private @Nullable User user;
    private @Nullable Login login;
    private @Nullable Settings settings;
    private long untakenBytes;

    private boolean connected;
    private boolean demanded;
    private boolean paused;
    private boolean ended;

    PooledStream(Link link, ManagedChannel channel) {
        this.link = link;
        this.channel = channel;
    }

    void setUser(@Nullable User user) {
        this.user = user;
    }

    /** Stops asking for frames, so that they back up to the sidecar. */
    void setPaused(boolean paused) {
        this.paused = paused;
        demand();
    }

    void send(long owner, Request request) {
        Work.Builder work = Translation.work(request).setOwner(owner);
        if (!request.login().equals(login) || !request.settings().equals(settings)) {
            login = request.login();
            settings = request.settings();
            work.setSession(Translation.session(login, settings));
        }
        send(RouterFrame.newBuilder().setWork(work));
    }

    void sendCopyData(byte[] data, int length) {
        untakenBytes += length;
        send(RouterFrame.newBuilder().setCopyData(UnsafeByteOperations.unsafeWrap(data, 0, length)));
    }

    /** COPY has a window of its own, so that the sidecar can always read on and a cancel never waits behind data. */
    boolean hasRoomForCopyData() {
        return untakenBytes < Tuning.WINDOW_BYTES;
    }

    /** Sends a frame. The user may hear that the stream has ended before this returns. */
    void send(RouterFrame.Builder frame) {
        if (call == null) {
            // The stream must not end with whatever gRPC call happens to be running on this thread.
            Context outer = Context.ROOT.attach();
            call = channel.newCall(SidecarServiceGrpc.getConverseMethod(), CallOptions.DEFAULT);
            Context.ROOT.detach(outer);
            call.start(this, new Metadata());
            demand();
        }
        if (!ended) {
            call.sendMessage(frame.build());
        }
    }

    /** Ends the stream, and with it whatever the sidecar holds for it. The user hears nothing more. */
    void discard() {
        user = null;
        if (call != null && !ended) {
            ended = true;
            call.cancel("discarded", null);
        }
    }

    @Override
    public void onReady() {
        connected = true;
    }

    @Override
    public void onMessage(SidecarFrame frame) {
        demanded = false;
        untakenBytes -= frame.getCopyTaken();
        if (user != null) {
            user.frame(frame);
        }
        demand();
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        if (ended) {
            return;
        }
        ended = true;
        Diagnostic cause = link.failed(channel, status, connected);
        User last = user;
        user = null;
        if (last == null) {
            link.forget(this);
        } else {
            last.ended(cause, connected);
        }
    }

    private void demand() {
        if (call != null && !paused && !demanded && !ended) {
            demanded = true;
            call.request(1);
        }
    }
}
