package dev.neki.jmh.endtoend;

import com.sun.management.ThreadMXBean;
import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;

/** Prints the bytes that a router and its sidecar allocate for a cached point query, their chores included. */
public final class Allocation {
    private static final int QUERIES = 60_000;
    private static final int CLIENTS = 4;
    private static final int ROUNDS = 3;

    private Allocation() {}

    public static void main(String[] arguments) throws IOException, SQLException {
        AliasedShards.run(4, UnaryOperator.identity(), router -> {
            for (boolean tls : List.of(false, true)) {
                Target target = new Target(tls ? "with TLS" : "without TLS", router, tls, true, true);
                System.out.println(leastBytes(target) + " bytes " + target.name());
            }
        });
    }

    private static long leastBytes(Target target) throws IOException {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        long least = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long before = threads.getTotalThreadAllocatedBytes();
            Pgbench.run(
                    target,
                    "-n -M prepared -f - -c " + CLIENTS + " -t " + QUERIES / CLIENTS,
                    AliasedShards.POINT_QUERY);
            least = Math.min(least, threads.getTotalThreadAllocatedBytes() - before);
        }
        return least / QUERIES;
    }
}
