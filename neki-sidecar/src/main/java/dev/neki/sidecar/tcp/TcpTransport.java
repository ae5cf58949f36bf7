package dev.neki.sidecar.tcp;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.SidecarAddress;
import dev.neki.sidecar.Transport;
import io.netty.channel.EventLoopGroup;
import java.util.Optional;

/** Reaches a sidecar in another process, for a {@link TcpAddress}. */
public final class TcpTransport implements Transport {
    @Override
    public Optional<Sidecar> tryConnect(SidecarAddress address, EventLoopGroup loops) {
        return address instanceof TcpAddress remote
                ? Optional.of(DialedSocket.sidecarAt(remote, loops))
                : Optional.empty();
    }
}
