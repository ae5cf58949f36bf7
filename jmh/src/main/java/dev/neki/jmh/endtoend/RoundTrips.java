package dev.neki.jmh.endtoend;

import dev.neki.jmh.endtoend.Targets.Target;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Prints how many round trips between a router and its sidecars one client's transaction makes in series. That is the time which
 * a slow network adds to it, divided by the time of one round trip.
 */
@Command(name = "round-trips", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class RoundTrips implements Callable<Integer> {
    private static final Duration ROUND_TRIP = Duration.ofMillis(20);

    /** pgbench takes the last of two values for an option. */
    private static final String ONE_CLIENT = " -c 1";

    @Option(names = "--only", description = "The workloads to run.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--shards", description = "Of the cluster.")
    private int shards = 4;

    @Option(names = "--transactions", description = "Of each measurement.")
    private int transactions = 40;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new RoundTrips()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, SQLException {
        Path directory = Directories.temporary();
        try (LocalCluster cluster = LocalCluster.start(LocalClusterOptions.disposable(
                directory, Topology.ofShards(shards), LocalClusterOptions.Transport.TCP, "benchmark"))) {
            Target router = new Target("tcp", cluster.router(), false, true, true);
            System.out.println("| Workload | Round trips |\n|---|---|");
            for (Application application : Application.ALL) {
                measure(application, router);
            }
        } finally {
            Directories.delete(directory);
        }
        return 0;
    }

    private void measure(Application application, Target router) throws IOException, SQLException {
        List<Map.Entry<String, String>> wanted = application.workloads().stream()
                .filter(workload -> only.matcher(workload.getKey()).find())
                .toList();
        if (!wanted.isEmpty()) {
            application.load(router);
        }
        for (Map.Entry<String, String> workload : wanted) {
            Pgbench.rate(router, workload.getValue() + ONE_CLIENT + " -T 2", "");
            double near = seconds(router, workload.getValue(), Duration.ZERO);
            double far = seconds(router, workload.getValue(), ROUND_TRIP);
            System.out.printf(
                    Locale.ROOT, "| %s | %.1f |%n", workload.getKey(), (far - near) * 1000 / ROUND_TRIP.toMillis());
        }
    }

    private double seconds(Target router, String options, Duration roundTrip) throws IOException {
        // A mix of scripts must be the same mix each time. A single script must not repeat its keys.
        String seed = options.indexOf(" -f ") == options.lastIndexOf(" -f ") ? "" : " --random-seed=3";
        SlowNetwork.setRoundTrip(roundTrip);
        try {
            return 1 / Pgbench.rate(router, options + ONE_CLIENT + seed + " -t " + transactions, "");
        } finally {
            SlowNetwork.setRoundTrip(Duration.ZERO);
        }
    }
}
