package dev.neki.server.cli;

import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.embedded.StartupException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options with which a command finds a running router. */
final class RouterAccess {
    @Option(
            names = "--url",
            paramLabel = "URL",
            defaultValue = "${env:NEKI_URL}",
            description = "A router's postgresql:// URL (default: NEKI_URL, or else the cluster in DIR).")
    @Nullable
    String url;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "The directory of a running neki up (default: ${DEFAULT-VALUE}).")
    Path directory = Path.of(".neki");

    Connection connect() throws SQLException {
        return server().connect();
    }

    ServerUrl server() {
        try {
            return url == null
                    ? new ServerUrl(LocalCluster.routerIn(directory), new Properties())
                    : ServerUrl.parse(url);
        } catch (IllegalArgumentException malformed) {
            throw new StartupException("--url: " + malformed.getMessage());
        }
    }
}
