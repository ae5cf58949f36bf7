package dev.neki.sidecar.grpc;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.SidecarAddress;
import dev.neki.sidecar.Transport;
import io.netty.channel.EventLoopGroup;
import java.util.Optional;

/** Reaches a sidecar in another process, for a {@link GrpcAddress}. */
public final class GrpcTransport implements Transport {
    @Override
    public Optional<Sidecar> tryConnect(SidecarAddress address, EventLoopGroup loops) {
        return address instanceof GrpcAddress remote
                ? Optional.of(DialedCall.sidecarAt(remote, loops))
                : Optional.empty();
    }
}
