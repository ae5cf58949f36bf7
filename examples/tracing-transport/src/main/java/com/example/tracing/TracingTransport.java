package com.example.tracing;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.SidecarAddress;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.grpc.GrpcTransport;
import dev.neki.sidecar.local.LocalTransport;
import dev.neki.sidecar.tcp.TcpTransport;
import io.netty.channel.EventLoopGroup;
import java.util.Optional;

/**
 * Wraps the built-in transports, and prints each statement with the shard that gets it. A router finds it through
 * {@code META-INF/services}: {@code NEKI_CLASSPATH=target/classes neki up}.
 */
public final class TracingTransport implements Transport {
    @Override
    public Optional<Sidecar> tryConnect(SidecarAddress address, EventLoopGroup loops) {
        return new LocalTransport()
                .tryConnect(address, loops)
                .or(() -> new TcpTransport().tryConnect(address, loops))
                .or(() -> new GrpcTransport().tryConnect(address, loops))
                .map(sidecar -> new TracedSidecar(address.name(), sidecar));
    }
}
