package dev.neki.server.connectors.redis;

import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorFactory;
import java.nio.file.Path;
import java.util.List;

/** Makes {@code neki_redis}. */
public final class RedisConnectorFactory implements ConnectorFactory {
    @Override
    public String name() {
        return "neki_redis";
    }

    @Override
    public Connector create(List<Path> directories) {
        return new RedisConnector();
    }
}
