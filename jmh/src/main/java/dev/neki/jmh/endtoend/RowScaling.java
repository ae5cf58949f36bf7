package dev.neki.jmh.endtoend;

import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Prints how much longer each workload takes on ten times the rows. Both sizes lie in one cluster, so they share a heap,
 * and they take turns in every round.
 */
@Command(name = "row-scaling", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class RowScaling implements Callable<Integer> {
    private static final int GROWTH = 10;

    /** The router does the work of these, since the values come from both sides of a join. */
    private static final List<Map.Entry<String, String>> IN_THE_ROUTER = List.of(
            Map.entry(
                    "sort",
                    "SELECT o.id FROM customers c JOIN orders o ON o.customer_id = c.id ORDER BY o.total, c.name"),
            Map.entry(
                    "distinct",
                    "SELECT DISTINCT c.name, o.status FROM customers c JOIN orders o ON o.customer_id = c.id"));

    @Option(names = "--only", description = "The workloads to run.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--customers", description = "Of the smaller size. Each has ten orders.")
    private int customers = 10_000;

    @Option(names = "--heap", description = "The router's.")
    private String heap = "256m";

    @Option(names = "--rounds", description = "Counted, after one that warms up.")
    private int rounds = 3;

    @Option(names = "--launcher", description = "The neki script.")
    private Path launcher = Path.of("../neki");

    /** A database, and the tables in it. A round runs a workload so many times there that both sizes read as many rows. */
    private record Size(Target target, Tables tables, int runs) {}

    private interface Workload {
        double rate(Size size) throws IOException, SQLException;
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new RowScaling()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, SQLException {
        try (Targets running = new Targets()) {
            Tables few = new Tables(customers);
            Tables many = new Tables(customers * GROWTH);
            List<Size> sizes = new ArrayList<>();
            for (Target target : running.startWithHeap(launcher.toAbsolutePath(), heap)) {
                sizes.add(new Size(Tables.createDatabase(target, "small"), few, GROWTH));
                sizes.add(new Size(Tables.createDatabase(target, "large"), many, 1));
            }
            for (Size size : sizes) {
                size.tables().createShop(size.target());
            }
            System.out.println("| Workload | Small | Large | Growth | Growth on one Postgres |\n|---|---|---|---|---|");
            measure(
                    "copy",
                    sizes,
                    size -> size.tables().copyOrders(size.target())
                            / size.tables().orderCount());
            for (Size size : sizes) {
                Tables.finishShop(size.target());
            }
            for (Map.Entry<String, String> query : Stream.concat(EndToEnd.QUERIES.stream(), IN_THE_ROUTER.stream())
                    .toList()) {
                measure(
                        query.getKey(),
                        sizes,
                        size -> Pgbench.rate(size.target(), "-M extended -f - -t " + size.runs(), query.getValue()));
            }
        }
        return 0;
    }

    /** Prints the medians. The sizes are Postgres's small and large, and then the router's. */
    private void measure(String name, List<Size> sizes, Workload workload) throws IOException, SQLException {
        if (!only.matcher(name).find()) {
            return;
        }
        double[][] millis = new double[sizes.size()][rounds + 1];
        for (int round = 0; round <= rounds; round++) {
            for (int index = 0; index < sizes.size(); index++) {
                millis[index][round] = 1000 / workload.rate(sizes.get(index));
            }
        }
        double[] medians = Arrays.stream(millis)
                .mapToDouble(times -> Arrays.stream(times).skip(1).sorted().toArray()[rounds / 2])
                .toArray();
        System.out.printf(
                Locale.ROOT,
                "| %s | %,.1f ms | %,.0f ms | %.1f | %.1f |%n",
                name,
                medians[2],
                medians[3],
                medians[3] / medians[2],
                medians[1] / medians[0]);
    }
}
