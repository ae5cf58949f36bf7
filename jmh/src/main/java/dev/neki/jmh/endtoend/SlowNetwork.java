package dev.neki.jmh.endtoend;

import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.SidecarAddress;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.tcp.TcpAddress;
import dev.neki.sidecar.tcp.TcpTransport;
import io.netty.channel.EventLoopGroup;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;

/** Puts a delay between the routers of this process and their sidecars on the transport {@code tcp}. */
public final class SlowNetwork implements Transport {
    private static volatile Duration oneWay = Duration.ZERO;

    static void setRoundTrip(Duration time) {
        oneWay = time.dividedBy(2);
    }

    @Override
    public Optional<Sidecar> tryConnect(SidecarAddress address, EventLoopGroup loops) {
        if (!(address instanceof TcpAddress sidecar)) {
            return Optional.empty();
        }
        // The relay's threads end with the process.
        ByteRelay relay = new ByteRelay(new InetSocketAddress(sidecar.host(), sidecar.port()), () -> oneWay);
        return new TcpTransport()
                .tryConnect(new TcpAddress(sidecar.name(), sidecar.host(), relay.port(), sidecar.tls()), loops);
    }
}
