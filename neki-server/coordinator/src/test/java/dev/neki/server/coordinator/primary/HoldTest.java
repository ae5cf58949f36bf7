package dev.neki.server.coordinator.primary;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A request for a shard whose servers are all down. */
class HoldTest implements Reply, Lineages {
    private static final Request REQUEST = new Request(
            new Login.Internal("postgres"),
            Settings.NONE,
            Request.ANY_EPOCH,
            List.of(),
            List.of(new Command.Query("SELECT 1")),
            false,
            Request.Wait.NOBODY,
            false,
            false);

    private final EventLoop loop = new DefaultEventLoop();
    private final CompletableFuture<Diagnostic> failure = new CompletableFuture<>();
    private final Server one = new Server("one", null, null);
    private final Shard shard = new Shard(new ShardId("shard1"), this::limits, this, null);
    private volatile Duration hold = Duration.ofHours(1);

    @AfterEach
    void stop() {
        loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @Test
    void itWaitsUntilTheTimeIsUpAndThenNamesTheServers() {
        shard.setServers(List.of(one, new Server("two", null, null)));
        Conversation conversation = shard.sidecar().open(loop, 1, null);
        loop.submit(() -> conversation.send(REQUEST, this)).syncUninterruptibly();
        probeInVain();
        assertThat(failure).isNotDone();

        hold = Duration.ZERO;
        probeInVain();
        assertThat(failure)
                .isCompletedWithValueMatching(error ->
                        error.sqlState().equals("57P03") && error.detail().contains("one (down), two (down)"));
    }

    private void probeInVain() {
        shard.failed(one, Failures.closed("shard1"));
        loop.submit(() -> {}).syncUninterruptibly();
    }

    private FailoverLimits limits() {
        return new FailoverLimits(hold, Duration.ZERO);
    }

    @Override
    public Lineage of(ShardId name) {
        return null;
    }

    @Override
    public void record(ShardId name, Lineage lineage) {}

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {}

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {}

    @Override
    public void ready(byte status) {}

    @Override
    public void turnedBack(long epoch, byte status) {}

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        failure.complete(cause);
    }
}
