package dev.neki.server.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A running Postgres on loopback and a Unix socket, with SCRAM logins, prepared transactions and logical WAL. Its log
 * is beside its data directory, with the suffix {@code .log}.
 */
public final class EmbeddedPostgres implements AutoCloseable {
    /** The superuser, and the first database. */
    public static final String USER = "postgres";

    /** The address that the server listens on. */
    public static final String HOST = "127.0.0.1";

    /** A socket's whole path has about 100 bytes, of which its name takes 20. */
    private static final int MAX_SOCKET_DIRECTORY = 80;

    private static final Pattern PASSING =
            Pattern.compile("could not bind|lock file .* already exists|shared memory block .* still in use");
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final int PID_FILE_STATUS_LINE = 7;

    private final Path data;
    private final PostgresBinaries binaries;
    private final String password;
    private final Map<String, String> settings;
    private final Path socketDirectory;
    private volatile int port;
    private volatile ChildProcess process;

    /** What to start. An existing data directory keeps its data and its password. */
    public static final class Builder {
        private final Path data;
        private final String password;
        private final Map<String, String> settings = new LinkedHashMap<>();
        private @Nullable PostgresBinaries binaries;
        private @Nullable String verifier;
        private boolean durable = true;
        private boolean trustsSocket;

        private Builder(Path data, String password) {
            this.data = data.toAbsolutePath();
            this.password = password;
        }

        /** Uses other programs than the bundled ones. */
        public Builder binaries(PostgresBinaries programs) {
            binaries = programs;
            return this;
        }

        /** Stores this SCRAM verifier of the password, so that several servers accept one client key. */
        public Builder verifier(String scramVerifier) {
            verifier = scramVerifier;
            return this;
        }

        /** Lets the superuser in without a password on the Unix socket, whose directory only this user can enter. */
        public Builder trustSocket() {
            trustsSocket = true;
            return this;
        }

        /** Turns fsync off, for data that need not survive a crash of the machine. */
        public Builder disposable() {
            durable = false;
            return setting("fsync", "off");
        }

        /** Sets a server parameter. */
        public Builder setting(String name, String value) {
            settings.put(name, value);
            return this;
        }

        /** Sets a server parameter, unless it has been set. */
        public Builder defaultSetting(String name, String value) {
            settings.putIfAbsent(name, value);
            return this;
        }

        /** Starts the server on a free port and waits until it accepts connections. */
        public EmbeddedPostgres start() {
            PostgresBinaries programs = binaries == null ? PostgresBinaries.bundled() : binaries;
            new DataDirectory(data, programs, verifier == null ? password : verifier, durable, trustsSocket)
                    .ensure(logOf(data));
            return new EmbeddedPostgres(this, programs);
        }
    }

    private EmbeddedPostgres(Builder builder, PostgresBinaries binaries) {
        this.data = builder.data;
        this.binaries = binaries;
        this.password = builder.password;
        this.settings = Map.copyOf(builder.settings);
        this.socketDirectory =
                data.toString().getBytes(UTF_8).length <= MAX_SOCKET_DIRECTORY ? data : Directories.temporary();
        this.port = freePort();
        this.process = launchWhenFree(true);
    }

    /** Describes a server whose data is in a directory, which is made if need be; its parent must exist. */
    public static Builder builder(Path data, String password) {
        return new Builder(data, password);
    }

    /** Returns the TCP port. */
    public int port() {
        return port;
    }

    /** Returns the data directory. */
    public Path data() {
        return data;
    }

    /** Returns the Unix socket's file. */
    public Path socket() {
        return socketDirectory.resolve(".s.PGSQL." + port);
    }

    /** Returns the superuser's login to the database {@code postgres}. */
    public Endpoint endpoint() {
        return new Endpoint(HOST, port, USER, password, USER);
    }

    /** Whether the server has not ended. */
    public boolean isRunning() {
        return process.isAlive();
    }

    /** Completes when the server that runs now has ended. */
    public CompletableFuture<?> onExit() {
        return process.onExit();
    }

    /** Shuts the server down cleanly, ending its sessions. */
    public void stop() {
        process.close();
    }

    /** Kills the server's processes, so that its next start is a crash recovery. */
    public void kill() {
        process.kill();
    }

    /** Stops the server if it runs, and starts it on the same port. */
    public void restart() {
        stop();
        process = launchWhenFree(false);
    }

    /** Stops the server. Its data stays. */
    @Override
    public void close() {
        stop();
        if (!socketDirectory.equals(data)) {
            Directories.delete(socketDirectory);
        }
    }

    /** Returns a loopback port that is free at this moment. */
    public static int freePort() {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return probe.getLocalPort();
        } catch (IOException failure) {
            throw new StartupException("cannot find a free port: " + failure.getMessage(), failure);
        }
    }

    /**
     * Tries again while the reason will pass: another process has taken the port since it was found free, or the server
     * of a JVM that was killed is still shutting down.
     */
    private ChildProcess launchWhenFree(boolean anyPort) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            ChildProcess started = launch();
            try {
                started.awaitReady(() -> isReady(started));
                return started;
            } catch (StartupException failure) {
                if (System.nanoTime() - deadline > 0
                        || !PASSING.matcher(started.output()).find()) {
                    throw failure;
                }
                LockSupport.parkNanos(RETRY.toNanos());
                if (anyPort) {
                    port = freePort();
                }
            }
        }
    }

    private ChildProcess launch() {
        List<String> command = binaries.command("postgres");
        String sockets = '"' + socketDirectory.toString().replace("\"", "\"\"") + '"';
        command.addAll(List.of("-D", data.toString(), "-h", HOST, "-p", Integer.toString(port), "-k", sockets));
        settings.forEach((name, value) -> command.addAll(List.of("-c", name + "=" + value)));
        return ChildProcess.start("Postgres in " + data, command, ChildProcess.StopSignal.INT, logOf(data));
    }

    /** Reads the status that the postmaster keeps in its lock file, which may also be left from a crash. */
    private boolean isReady(ChildProcess started) {
        try {
            List<String> lines = Files.readAllLines(data.resolve("postmaster.pid"));
            return lines.size() > PID_FILE_STATUS_LINE
                    && lines.get(PID_FILE_STATUS_LINE).startsWith("ready")
                    && started.hasPid(Long.parseLong(lines.getFirst()));
        } catch (IOException notWrittenYet) {
            return false;
        }
    }

    private static Path logOf(Path data) {
        return data.resolveSibling(data.getFileName() + ".log");
    }
}
