package dev.neki.sidecar.remote;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.remote.v1.Answer;
import dev.neki.sidecar.remote.v1.Call;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One question to a remote sidecar, or one order, which {@link ServedCall} answers. */
final class RemoteCall implements RouterLink.Stream {
    private static final int TIMEOUT_SECONDS = 30;

    private final RouterLink link;
    private final CompletableFuture<Answer> answer;
    private final int stream;
    private final Future<?> timeout;

    private RemoteCall(RouterLink link, CompletableFuture<Answer> answer) {
        this.link = link;
        this.answer = answer;
        this.stream = link.open(this);
        this.timeout = link.loop().schedule(this::timeOut, TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    /** Makes a call, on the link's loop. */
    static void start(RouterLink link, Call call, CompletableFuture<Answer> answer) {
        link.send(new RemoteCall(link, answer).stream, FrameType.CALL, call);
    }

    @Override
    public void frame(byte type, ByteBuf buffer, int offset, int length, int count) {
        link.forget(stream);
        if (type == FrameType.FAILED) {
            ended(Link.failure(buffer, offset, length), true);
        } else {
            timeout.cancel(false);
            answer.complete(Link.body(Answer.parser(), buffer, offset, length));
        }
    }

    @Override
    public void ended(Diagnostic cause, boolean sent) {
        timeout.cancel(false);
        answer.completeExceptionally(cause.toException());
    }

    private void timeOut() {
        link.forget(stream);
        ended(
                Diagnostic.error(
                        SqlState.CONNECTION_FAILURE,
                        link.sidecar() + " has not answered in " + TIMEOUT_SECONDS + " seconds"),
                true);
    }
}
