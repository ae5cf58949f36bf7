package dev.neki.server.cluster;

import dev.neki.server.config.ConnectorConfig;
import dev.neki.server.config.FederationConfig;
import dev.neki.server.config.HostAndPort;
import dev.neki.sidecar.connector.InstalledConnectors;
import dev.neki.sidecar.connector.grpc.ConnectorServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The connectors on the class path, served to routers over gRPC. */
public final class RunningConnector implements AutoCloseable {
    private final ConnectorServer server;
    private final HostAndPort address;

    private RunningConnector(ConnectorServer server, String host) {
        this.server = server;
        this.address = new HostAndPort(host, server.port());
    }

    /** Starts a server whose config's paths are relative to a directory. */
    public static RunningConnector start(ConnectorConfig config, Path base) {
        List<Path> directories = new FederationConfig(config.directories(), null).directories(base);
        try {
            return new RunningConnector(
                    ConnectorServer.start(
                            new InstalledConnectors(directories),
                            config.listen().resolve(),
                            config.tls().mutual(base)),
                    config.listen().host());
        } catch (IOException failure) {
            throw Ports.cannotListen(config.listen(), failure);
        }
    }

    /** Returns where routers connect. */
    public HostAndPort address() {
        return address;
    }

    @Override
    public void close() {
        server.close();
    }
}
