package dev.neki.sidecar.grpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.sidecar.grpc.v1.Nothing;
import dev.neki.sidecar.grpc.v1.Outcome;
import dev.neki.sidecar.grpc.v1.SidecarServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

/** Routers and sidecars of different protocol versions refuse each other. Version 1 sent none, and checked none. */
class ProtocolVersionTest {
    private static final String CURRENT = ProtocolVersion.CURRENT.own();

    @Test
    void theSameVersionIsServed() throws IOException {
        assertThat(check(CURRENT, CURRENT).hasFailure()).isFalse();
    }

    @Test
    void anotherVersionAtEitherEndIsNamed() {
        for (String other : new String[] {"1", "99"}) {
            assertThatThrownBy(() -> check(other, CURRENT))
                    .hasMessageContaining("the router speaks protocol %s and the sidecar %s", other, CURRENT);
            assertThatThrownBy(() -> check(CURRENT, other))
                    .hasMessageContaining("the router speaks protocol %s and the sidecar %s", CURRENT, other);
        }
    }

    private static Outcome check(String router, String sidecar) throws IOException {
        NettyServerBuilder serving = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(new SidecarServiceGrpc.SidecarServiceImplBase() {
                    @Override
                    public void check(Nothing request, StreamObserver<Outcome> reply) {
                        reply.onNext(Outcome.getDefaultInstance());
                        reply.onCompleted();
                    }
                });
        Server server = (sidecar.equals("1") ? serving : serving.intercept(new ProtocolVersion(sidecar)))
                .build()
                .start();
        NettyChannelBuilder calling = NettyChannelBuilder.forAddress(
                        server.getListenSockets().getFirst())
                .usePlaintext();
        ManagedChannel channel =
                (router.equals("1") ? calling : calling.intercept(new ProtocolVersion(router))).build();
        try {
            return SidecarServiceGrpc.newBlockingStub(channel).check(Nothing.getDefaultInstance());
        } finally {
            channel.shutdownNow();
            server.shutdownNow();
        }
    }
}
