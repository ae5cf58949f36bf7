package dev.neki.server.cli;

import dev.neki.server.cluster.RunningSidecar;
import dev.neki.server.config.SidecarConfig;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs one sidecar in the foreground. */
@Command(name = "sidecar", description = "Runs the pool of one existing Postgres server, for routers to share.")
final class SidecarCommand implements Callable<Integer> {
    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "See docs/operations.md (default: ${DEFAULT-VALUE}).")
    Path file = Path.of("sidecar.json");

    @Option(
            names = "--deregister",
            description = "Removes the registration of a sidecar that has stopped for good, and exits.")
    boolean deregister;

    @Override
    public Integer call() throws Exception {
        if (deregister) {
            boolean removed =
                    RunningSidecar.deregister(Daemon.read("sidecar", file, SidecarConfig.class), Daemon.base(file));
            System.out.println(removed ? "deregistered" : "it was not registered");
        } else {
            Daemon.run("sidecar", file, SidecarConfig.class, RunningSidecar::start);
        }
        return 0;
    }
}
