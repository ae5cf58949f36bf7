package dev.neki.jmh.endtoend;

import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A schema in {@code jmh/workloads}, and what an application sends it.
 *
 * @param workloads pgbench's options for each
 */
record Application(String name, List<Map.Entry<String, String>> workloads) {
    private static final String CLIENTS = "-M prepared -c 8";

    static final List<Application> ALL = List.of(
            new Application(
                    "wholesale",
                    List.of(
                            Map.entry("wholesale", mix("sell", "pay")),
                            Map.entry("wholesale-procedures", mix("call-sell", "call-pay")))),
            of("tenants", CLIENTS, "tenant-request"),
            of(
                    "blog",
                    CLIENTS,
                    "insert-serial",
                    "insert-unique",
                    "insert-child",
                    "insert-100",
                    "by-unique",
                    "by-parent",
                    "feed",
                    "nested",
                    "repeatable-point"),
            of("migrations", "-M simple -c 1", "migration"));

    private static Application of(String name, String options, String... scripts) {
        return new Application(
                name,
                Stream.of(scripts)
                        .map(script -> Map.entry(script, options + script(script, 1)))
                        .toList());
    }

    private static String mix(String sell, String pay) {
        return CLIENTS + script(sell, 45) + script(pay, 43) + script("status", 12);
    }

    private static String script(String name, int weight) {
        return " -f workloads/" + name + ".pgbench@" + weight;
    }

    /** Replaces the target's schema {@code public} with this application's. */
    void load(Target target) throws IOException, SQLException {
        Tables.execute(target, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public");
        Pgbench.runClient(
                target,
                "psql -X -q -v ON_ERROR_STOP=1 -v sharded=" + target.sharded() + " -f workloads/" + name + ".sql",
                "");
    }
}
