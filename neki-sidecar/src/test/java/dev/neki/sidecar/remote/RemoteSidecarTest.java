package dev.neki.sidecar.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.sidecar.Sidecar;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A router's end of the protocol, against a scripted pipe and a clock that the test moves. */
class RemoteSidecarTest implements Pipe {
    private final EmbeddedChannel clock = new EmbeddedChannel();
    private Pipe.Reader router;
    private CompletableFuture<Void> ready;
    private int bytesSent;
    private boolean closed;

    @BeforeEach
    void ask() {
        clock.freezeTime();
        Pipe.Dialer dialer = (loop, reader) -> {
            router = reader;
            return this;
        };
        Sidecar sidecar = new RemoteSidecar("shard1", "db1", 7432, dialer, clock.eventLoop());
        ready = sidecar.ready();
        clock.runPendingTasks();
    }

    @Test
    void aSidecarOfAnotherVersionIsNamedAndSentNothing() {
        greet(99);

        assertThatThrownBy(() -> ready.getNow(null))
                .hasMessageContaining("the router speaks protocol %d and the sidecar 99", Link.PROTOCOL_VERSION);
        assertThat(bytesSent).isZero();
        assertThat(closed).isTrue();
    }

    @Test
    void aSilentSidecarIsGivenUp() {
        greet(Link.PROTOCOL_VERSION);
        pass(20);
        assertThat(ready).isNotDone();

        pass(5);

        assertThatThrownBy(() -> ready.getNow(null))
                .hasMessageContaining("lost the connection to the sidecar of shard1 at db1:7432");
    }

    @Test
    void aCallbackThatThrowsLeavesNoOtherStreamWaiting() {
        List<String> failed = new ArrayList<>();
        RouterLink link = new RouterLink(clock.eventLoop(), "the sidecar");
        for (int count = 0; count < 3; count++) {
            link.open(new RouterLink.Stream() {
                @Override
                public void frame(byte type, ByteBuf buffer, int offset, int length, int rows) {}

                @Override
                public void ended(Diagnostic cause, boolean sent) {
                    failed.add(cause.sqlState());
                    throw new IllegalStateException("a session's fault");
                }
            });
        }

        link.closed("gone");

        assertThat(failed).containsExactly("08001", "08001", "08001");
    }

    @Test
    void aCallTimesOutOnALinkThatLives() {
        greet(Link.PROTOCOL_VERSION);
        for (int beat = 0; beat < 6; beat++) {
            ByteBuf heartbeat = Unpooled.buffer();
            Frames.end(heartbeat, Frames.begin(heartbeat, (char) FrameType.HEARTBEAT));
            router.read(heartbeat);
            pass(5);
        }

        assertThatThrownBy(() -> ready.getNow(null)).hasMessageContaining("has not answered in 30 seconds");
        assertThat(closed).isFalse();
    }

    private void greet(int version) {
        ByteBuf greeting = Unpooled.buffer();
        int start = Frames.begin(greeting, (char) FrameType.GREETING);
        Frames.end(greeting.writeInt(version), start);
        router.read(greeting);
    }

    private void pass(int seconds) {
        for (int second = 0; second < seconds; second++) {
            clock.advanceTimeBy(1, TimeUnit.SECONDS);
            clock.runPendingTasks();
        }
    }

    @Override
    public void write(ByteBuf bytes) {
        bytesSent += bytes.readableBytes();
        bytes.release();
    }

    @Override
    public void close() {
        closed = true;
    }
}
