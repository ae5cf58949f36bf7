package dev.neki.server.cli;

import dev.neki.server.demo.Demo;
import dev.neki.server.embedded.StartupException;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the demo. */
@Command(
        name = "demo",
        description = "Starts four shards, runs a join on two layouts, shows plans and rows, and exits.")
final class DemoCommand implements Callable<Integer> {
    private static final int MAX_CUSTOMERS = 10_000_000;

    @Option(names = "--customers", paramLabel = "N", description = "Each has ten orders (default: ${DEFAULT-VALUE}).")
    int customers = 100_000;

    @Override
    public Integer call() throws SQLException {
        if (customers < 1 || customers > MAX_CUSTOMERS) {
            throw new StartupException("--customers must be from 1 to " + MAX_CUSTOMERS + ", not " + customers);
        }
        // The router's log of slow statements would break into the progress bars.
        System.setProperty("NEKI_LOG", System.getenv().getOrDefault("NEKI_LOG", "WARN"));
        Demo.run(customers, System.out);
        return 0;
    }
}
