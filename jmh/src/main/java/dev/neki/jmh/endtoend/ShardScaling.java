package dev.neki.jmh.endtoend;

import com.sun.management.OperatingSystemMXBean;
import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Prints the router's processor time for a point query and a scatter as shards grow. Their replies are canned. */
public final class ShardScaling {
    private static final List<Integer> SHARDS = List.of(4, 64, 256, 1024);
    private static final String SCATTER = "SELECT n FROM items;\n";
    private static final int POINT_QUERIES = 100_000;
    private static final int SCATTER_REQUESTS = 100_000;
    private static final int CLIENTS = 4;
    private static final int ROUNDS = 3;

    private ShardScaling() {}

    public static void main(String[] arguments) throws IOException, SQLException {
        System.out.println("| Shards | Point query | Scatter | Scatter, for each shard |\n|---|---|---|---|");
        for (int shards : arguments.length == 0
                ? SHARDS
                : Stream.of(arguments).map(Integer::valueOf).toList()) {
            AliasedShards.run(shards, CannedConversation::inFrontOf, router -> {
                Target target = new Target(shards + " shards", router, false, true, true);
                double point = micros(target, AliasedShards.POINT_QUERY, POINT_QUERIES);
                double scatter = micros(target, SCATTER, SCATTER_REQUESTS / shards / CLIENTS * CLIENTS);
                System.out.printf(
                        Locale.ROOT,
                        "| %,d | %.1f µs | %,.0f µs | %.1f µs |%n",
                        shards,
                        point,
                        scatter,
                        scatter / shards);
            });
        }
    }

    /** Returns this process's time for each query in the cheapest round, which includes the router's chores. */
    private static double micros(Target target, String script, int queries) throws IOException {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        long least = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long before = system.getProcessCpuTime();
            Pgbench.run(target, "-n -M prepared -f - -c " + CLIENTS + " -t " + queries / CLIENTS, script);
            least = Math.min(least, system.getProcessCpuTime() - before);
        }
        return least / 1000.0 / queries;
    }
}
