package dev.neki.jmh.endtoend;

import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Prints a table of each target's speed as a share of one Postgres's. The targets take turns in every round. */
@Command(name = "end-to-end", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class EndToEnd implements Callable<Integer> {
    private static final String JOINED =
            " FROM customers c JOIN orders o ON o.customer_id = c.id WHERE o.created_at >= '2026-09-01'";
    static final List<Map.Entry<String, String>> QUERIES = List.of(
            Map.entry("join", "SELECT c.name, o.total, o.created_at" + JOINED),
            Map.entry("join-avg", "SELECT c.name, avg(o.total)" + JOINED + " GROUP BY c.id, c.name"),
            Map.entry("group", "SELECT status, count(*), avg(total) FROM orders GROUP BY status"),
            Map.entry("top-10", "SELECT id, total FROM orders ORDER BY total DESC, id LIMIT 10"),
            Map.entry("scan", "SELECT * FROM customers"));
    private static final List<Map.Entry<String, String>> BUILT_IN = List.of(
            Map.entry("point-1", "-S -M prepared -c 1"),
            Map.entry("point-16", "-S -M prepared -c 16"),
            Map.entry("point-16-simple", "-S -M simple -c 16"),
            Map.entry("tpcb-8", "-M prepared -c 8"));

    @Option(names = "--only", description = "The workloads to run.")
    private Pattern only = Pattern.compile("");

    @Option(names = "--transports", split = ",", description = "A cluster is started for each.")
    private List<String> transports = List.of("local", "tcp", "grpc");

    @Option(names = "--targets", description = "The columns to measure beside Postgres.")
    private Pattern columns = Pattern.compile("");

    @Option(names = "--seconds", description = "Of each round.")
    private int seconds = 3;

    @Option(names = "--rounds", description = "Counted, after those that warm up.")
    private int rounds = 3;

    @Option(names = "--warm-up", description = "Rounds that are not counted.")
    private int warmUp = 1;

    @Option(names = "--customers", description = "Each has ten orders.")
    private int customers = 100_000;

    @Option(names = "--launcher", description = "The neki script.")
    private Path launcher = Path.of("../neki");

    private interface Workload {
        double rate(Target target) throws IOException, SQLException;
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new EndToEnd()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, SQLException {
        try (Targets running = new Targets()) {
            List<Target> targets = running.start(launcher.toAbsolutePath(), transports);
            List<Target> owners = targets.stream().filter(Target::ownsData).toList();
            printRow("Workload", targets.stream().map(Target::name).toList());
            System.out.println("|---".repeat(targets.size() + 1) + "|");
            if (isWanted("copy") || QUERIES.stream().anyMatch(query -> isWanted(query.getKey()))) {
                measureShop(targets, owners);
            }
            if (BUILT_IN.stream().anyMatch(script -> isWanted(script.getKey()))) {
                for (Target owner : owners) {
                    Tables.createBank(owner);
                }
                for (Map.Entry<String, String> script : BUILT_IN) {
                    measure(
                            script.getKey(),
                            targets,
                            target -> true,
                            target -> Pgbench.rate(target, timed(script.getValue()), ""));
                }
            }
            for (Application application : Application.ALL) {
                measure(application, targets, owners);
            }
        }
        return 0;
    }

    private void measure(Application application, List<Target> targets, List<Target> owners)
            throws IOException, SQLException {
        if (application.workloads().stream().noneMatch(workload -> isWanted(workload.getKey()))) {
            return;
        }
        for (Target owner : owners) {
            application.load(owner);
        }
        for (Map.Entry<String, String> workload : application.workloads()) {
            measure(
                    workload.getKey(),
                    targets,
                    target -> true,
                    target -> Pgbench.rate(target, timed(workload.getValue()), ""));
        }
    }

    private void measureShop(List<Target> targets, List<Target> owners) throws IOException, SQLException {
        Tables tables = new Tables(customers);
        for (Target owner : owners) {
            tables.createShop(owner);
        }
        measure("copy", targets, EndToEnd::isNoPeer, tables::copyOrders);
        for (Target owner : owners) {
            Tables.finishShop(owner);
        }
        for (Map.Entry<String, String> query : QUERIES) {
            measure(
                    query.getKey(),
                    targets,
                    EndToEnd::isNoPeer,
                    target -> Pgbench.rate(target, timed("-M extended -f -"), query.getValue()));
        }
    }

    private void measure(String name, List<Target> targets, Predicate<Target> takesPart, Workload workload)
            throws IOException, SQLException {
        if (!isWanted(name)) {
            return;
        }
        List<double[]> counted = new ArrayList<>();
        for (int round = -warmUp; round < rounds; round++) {
            double[] rates = new double[targets.size()];
            for (int index = 0; index < rates.length; index++) {
                Target target = targets.get(index);
                rates[index] = takesPart.test(target)
                                && (index == 0 || columns.matcher(target.name()).find())
                        ? workload.rate(target)
                        : Double.NaN;
            }
            if (round >= 0) {
                counted.add(rates);
            }
        }
        printRow(
                name,
                IntStream.range(0, targets.size())
                        .mapToObj(index -> cell(counted, index))
                        .toList());
    }

    /** Returns the median of the rounds: the rate of Postgres, and for the others their share of it. */
    private static String cell(List<double[]> rounds, int index) {
        double median = rounds.stream()
                .mapToDouble(rates -> index == 0 ? rates[0] : rates[index] / rates[0])
                .sorted()
                .toArray()[rounds.size() / 2];
        return Double.isNaN(median) ? "" : String.format(Locale.ROOT, index == 0 ? "%,.1f/s" : "%.2f", median);
    }

    /** A pooler adds little to a large statement, so the peers sit those out. */
    private static boolean isNoPeer(Target target) {
        return target.sharded() || target.ownsData();
    }

    private static void printRow(String first, List<String> rest) {
        System.out.println("| " + first + " | " + String.join(" | ", rest) + " |");
    }

    private String timed(String options) {
        return options + " -T " + seconds;
    }

    private boolean isWanted(String workload) {
        return only.matcher(workload).find();
    }
}
