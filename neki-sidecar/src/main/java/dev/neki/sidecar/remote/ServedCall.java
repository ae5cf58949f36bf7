package dev.neki.sidecar.remote;

import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.remote.v1.Answer;
import dev.neki.sidecar.remote.v1.Call;
import dev.neki.sidecar.remote.v1.FenceOrder;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The sidecar's end of a {@link RemoteCall}. */
final class ServedCall {
    private ServedCall() {}

    static void answer(SidecarLink link, int stream, Sidecar sidecar, Call call) {
        var unused = run(sidecar, call)
                .whenCompleteAsync(
                        (answer, failure) -> {
                            if (failure == null) {
                                link.send(stream, FrameType.ANSWER, answer);
                            } else {
                                link.sendFailure(stream, FrameType.FAILED, Failures.of(failure), false);
                            }
                        },
                        link.loop());
    }

    private static CompletableFuture<Answer> run(Sidecar sidecar, Call call) {
        return switch (call.getKindCase()) {
            case READY -> done(sidecar.ready());
            case BACKENDS -> sidecar.backends().thenApply(Translation::backends);
            case WAITERS -> sidecar.waiters().thenApply(Translation::waiters);
            case STATISTICS -> sidecar.statistics().thenApply(Translation::statistics);
            case INTERRUPT ->
                done(sidecar.interrupt(
                        call.getInterrupt().getOwner(), call.getInterrupt().getTerminate()));
            case PIN -> done(sidecar.pin(call.getPin()));
            case CLOSE_IDLE -> done(sidecar.closeIdle(call.getCloseIdle()));
            case STATE -> sidecar.state().thenApply(Translation::state);
            case FENCE -> fence(sidecar, call.getFence()).thenApply(Translation::state);
            case KIND_NOT_SET -> throw new IllegalArgumentException("unknown kind of call");
        };
    }

    private static CompletableFuture<ServerState> fence(Sidecar sidecar, FenceOrder order) {
        return sidecar.fence(
                Fence.valueOf(order.getFence().name()),
                order.getTimeline(),
                Duration.ofMillis(order.getPatienceMillis()));
    }

    private static CompletableFuture<Answer> done(CompletableFuture<Void> work) {
        return work.thenApply(nothing -> Answer.getDefaultInstance());
    }
}
