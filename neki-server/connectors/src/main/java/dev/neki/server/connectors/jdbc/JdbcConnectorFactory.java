package dev.neki.server.connectors.jdbc;

import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorFactory;
import java.nio.file.Path;
import java.util.List;

/** Makes {@code neki_jdbc}. */
public final class JdbcConnectorFactory implements ConnectorFactory {
    @Override
    public String name() {
        return "neki_jdbc";
    }

    @Override
    public Connector create(List<Path> directories) {
        return new JdbcConnector();
    }
}
