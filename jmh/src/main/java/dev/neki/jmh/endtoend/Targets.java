package dev.neki.jmh.endtoend;

import dev.neki.server.embedded.ChildProcess;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One plain Postgres, the peers in front of it, and a cluster of four shards on each transport. */
final class Targets implements AutoCloseable {
    private static final String PASSWORD = "benchmark";

    private final Path directory = Directories.temporary();
    private final List<Target> all = new ArrayList<>();
    private final List<ChildProcess> processes = new ArrayList<>();
    private final EmbeddedPostgres postgres =
            EmbeddedPostgres.builder(directory.resolve("plain"), PASSWORD).start();
    private final ByteRelay relay = new ByteRelay(postgres.socket());

    /**
     * A way in.
     *
     * @param ownsData whether it is the first way in to its data
     */
    record Target(String name, Endpoint endpoint, boolean tls, boolean sharded, boolean ownsData) {
        String url() {
            return endpoint.url() + "?sslmode=" + (tls ? "require" : "disable");
        }
    }

    /** Starts the rest. The plain Postgres comes first in the result. */
    List<Target> start(Path launcher, List<String> transports) throws IOException {
        all.add(new Target("Postgres", postgres.endpoint(), false, false, true));
        all.add(new Target("Relay", at(relay.port()), false, false, false));
        all.add(new Target("PgBouncer", startPgBouncer(), false, false, false));
        for (String transport : transports) {
            Endpoint router = startCluster(launcher, transport, "");
            all.add(new Target(transport, router, false, true, true));
            all.add(new Target(transport + ", TLS", router, true, true, false));
        }
        return all;
    }

    /** Starts one cluster, whose router has a heap of this size, and returns the plain Postgres and that. */
    List<Target> startWithHeap(Path launcher, String heap) {
        return List.of(
                new Target("Postgres", postgres.endpoint(), false, false, true),
                new Target("local", startCluster(launcher, "local", "-Xmx" + heap), false, true, true));
    }

    @Override
    public void close() {
        processes.forEach(ChildProcess::close);
        relay.close();
        postgres.close();
        Directories.delete(directory);
    }

    private Endpoint startCluster(Path launcher, String transport, String javaOptions) {
        int port = EmbeddedPostgres.freePort();
        ChildProcess up = run(
                transport,
                "env",
                "NEKI_PASSWORD=" + PASSWORD,
                "NEKI_JAVA_OPTS=" + System.getenv().getOrDefault("NEKI_JAVA_OPTS", "") + " " + javaOptions,
                launcher.toString(),
                "up",
                "--dir",
                directory.resolve(transport).toString(),
                "--port",
                Integer.toString(port),
                "--transport",
                transport);
        up.awaitReady(() -> up.output().lines().anyMatch("ready"::equals));
        return at(port);
    }

    /** It pools by session, since older versions keep no prepared statements between transactions. */
    private Endpoint startPgBouncer() throws IOException {
        int port = EmbeddedPostgres.freePort();
        Path users = Files.writeString(directory.resolve("users"), "\"postgres\" \"" + PASSWORD + "\"\n");
        Path config =
                Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                postgres = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = scram-sha-256
                auth_file = %s
                ignore_startup_parameters = extra_float_digits
                log_connections = 0
                log_disconnections = 0
                """.formatted(postgres.port(), port, users));
        // It refuses to run as root, and in a user namespace it is nobody.
        ChildProcess pooler = run("pgbouncer", "unshare", "--user", "/usr/sbin/pgbouncer", config.toString());
        pooler.awaitReady(() -> pooler.output().contains("process up"));
        return at(port);
    }

    private ChildProcess run(String name, String... command) {
        processes.add(ChildProcess.start(
                name, List.of(command), ChildProcess.StopSignal.TERM, directory.resolve(name + ".log")));
        return processes.getLast();
    }

    private static Endpoint at(int port) {
        return new Endpoint(EmbeddedPostgres.HOST, port, EmbeddedPostgres.USER, PASSWORD, EmbeddedPostgres.USER);
    }
}
