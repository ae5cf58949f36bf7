package dev.neki.sidecar.tcp;

import dev.neki.sidecar.SidecarAddress;
import dev.neki.sidecar.grpc.MutualTls;

/** Where a {@link TcpSidecarServer} listens. Its certificate must name the host. */
public record TcpAddress(String name, String host, int port, MutualTls tls) implements SidecarAddress {}
