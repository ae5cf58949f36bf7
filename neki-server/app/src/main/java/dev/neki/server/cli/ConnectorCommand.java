package dev.neki.server.cli;

import dev.neki.server.cluster.RunningConnector;
import dev.neki.server.config.ConnectorConfig;
import dev.neki.server.config.JsonFile;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the connectors in the foreground. */
@Command(name = "connector", description = "Reads foreign tables for routers, in a process of its own.")
final class ConnectorCommand implements Callable<Integer> {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "See docs/federation.md (default: ${DEFAULT-VALUE}).")
    Path file = Path.of("connector.json");

    @Override
    public Integer call() throws Exception {
        ConnectorConfig config = JsonFile.read(file, ConnectorConfig.class);
        Foreground.run(
                () -> RunningConnector.start(config, file.toAbsolutePath().resolveSibling("")),
                connector -> System.out.println("connector: " + connector.address()));
        return 0;
    }
}
