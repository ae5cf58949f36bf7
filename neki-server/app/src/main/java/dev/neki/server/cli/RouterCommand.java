package dev.neki.server.cli;

import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.config.RouterConfig;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs one router in the foreground. */
@Command(name = "router", description = "Runs a router in front of existing Postgres servers or their sidecars.")
final class RouterCommand implements Callable<Integer> {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "See docs/operations.md (default: ${DEFAULT-VALUE}).")
    Path file = Path.of("router.json");

    @Override
    public Integer call() throws Exception {
        Daemon.run("router", file, RouterConfig.class, RunningRouter::start);
        return 0;
    }
}
