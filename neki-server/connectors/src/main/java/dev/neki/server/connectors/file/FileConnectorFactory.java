package dev.neki.server.connectors.file;

import dev.neki.sidecar.connector.Connector;
import dev.neki.sidecar.connector.ConnectorFactory;
import java.nio.file.Path;
import java.util.List;

/** Makes {@code neki_file}. */
public final class FileConnectorFactory implements ConnectorFactory {
    @Override
    public String name() {
        return "neki_file";
    }

    @Override
    public Connector create(List<Path> directories) {
        return new FileConnector(directories);
    }
}
