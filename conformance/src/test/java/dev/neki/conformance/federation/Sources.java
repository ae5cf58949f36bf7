package dev.neki.conformance.federation;

import dev.neki.conformance.fixture.Program;
import dev.neki.server.embedded.ChildProcess;
import dev.neki.server.embedded.Directories;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.duckdb.DuckDBDriver;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;

/** A MariaDB and a Redis on loopback, each started on first use, and a writer of Parquet files. */
final class Sources {
    /** The condition of the tests that need those servers, which {@code .ci/run} installs. */
    static final String INSTALLED = "dev.neki.conformance.federation.Sources#areInstalled";

    static final String PASSWORD = "s0urce-pa55";

    private static final String HOST = "127.0.0.1";

    private Sources() {}

    static boolean areInstalled() {
        return Program.run("sh", "-c", "command -v mariadb-install-db && command -v redis-server")
                        .status()
                == 0;
    }

    /** Makes a MariaDB database that the user {@code reader} can read, runs the statements in it, and returns its URL. */
    static String mariaDb(String database, String... statements) {
        try (Connection connection = MariaDb.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE IF NOT EXISTS " + database + " CHARACTER SET utf8mb4");
            statement.execute("USE " + database);
            statement.execute("SET sql_mode = '', time_zone = '+00:00'");
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
        return "jdbc:mysql://" + HOST + ":" + MariaDb.PORT + "/" + database;
    }

    /** Opens a session of MariaDB's superuser. */
    static Connection mariaDbRoot() throws SQLException {
        return MariaDb.connect();
    }

    static String redisUrl() {
        return "redis://" + HOST + ":" + Redis.PORT;
    }

    /** Starts a Redis server in cluster mode, and returns its URL. */
    static String redisClusterNode() {
        Path directory = Directories.temporary();
        int port = freePort();
        serve(
                "redis-server",
                directory,
                List.of(
                        "redis-server",
                        "--bind",
                        HOST,
                        "--port",
                        String.valueOf(port),
                        "--dir",
                        directory.toString(),
                        "--save",
                        "",
                        "--cluster-enabled",
                        "yes",
                        "--cluster-port",
                        String.valueOf(freePort())),
                "Ready to accept connections");
        return "redis://" + HOST + ":" + port;
    }

    static Jedis redis() {
        return Redis.connect();
    }

    /** Writes the rows of a query in DuckDB's dialect. */
    static void parquet(Path file, String query) {
        Properties offline = new Properties();
        offline.putAll(
                Map.of("autoinstall_known_extensions", "false", "autoload_known_extensions", "false", "threads", "1"));
        try (Connection connection = new DuckDBDriver().connect("jdbc:duckdb:", offline);
                Statement statement = connection.createStatement()) {
            statement.execute("SET TimeZone = 'UTC'; COPY (" + query + ") TO '" + file + "' (FORMAT parquet)");
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static void serve(String name, Path directory, List<String> command, String ready) {
        ChildProcess server =
                ChildProcess.start(name, command, ChildProcess.StopSignal.TERM, directory.resolve("server.log"));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.close();
            Directories.delete(directory);
        }));
        server.awaitReady(() -> server.output().contains(ready));
    }

    private static final class MariaDb {
        static final int PORT = freePort();

        static {
            Path directory = Directories.temporary();
            List<String> common = List.of(
                    "--no-defaults",
                    "--datadir=" + directory.resolve("data"),
                    "--user=" + System.getProperty("user.name"),
                    "--innodb-log-file-size=8M",
                    "--innodb-buffer-pool-size=32M",
                    "--innodb-flush-method=nosync",
                    "--debug-no-sync");
            List<String> install = new ArrayList<>(List.of("mariadb-install-db"));
            install.addAll(common);
            install.addAll(
                    List.of("--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"));
            ChildProcess.start(
                            "mariadb-install-db",
                            install,
                            ChildProcess.StopSignal.TERM,
                            directory.resolve("install.log"))
                    .awaitSuccess();

            // Debian keeps the server where only root's path looks.
            List<String> start = new ArrayList<>(
                    List.of(Files.exists(Path.of("/usr/sbin/mariadbd")) ? "/usr/sbin/mariadbd" : "mariadbd"));
            start.addAll(common);
            start.addAll(List.of(
                    "--bind-address=" + HOST,
                    "--port=" + PORT,
                    "--socket=" + directory.resolve("socket"),
                    "--skip-name-resolve"));
            serve("mariadbd", directory, start, "ready for connections");
            try (Connection connection = connect();
                    Statement statement = connection.createStatement()) {
                statement.execute("GRANT SELECT ON *.* TO reader@'%' IDENTIFIED BY '" + PASSWORD + "'");
            } catch (SQLException failure) {
                throw new IllegalStateException(failure);
            }
        }

        static Connection connect() throws SQLException {
            return DriverManager.getConnection("jdbc:mariadb://" + HOST + ":" + PORT + "/", "root", "");
        }
    }

    private static final class Redis {
        static final int PORT = freePort();

        static {
            Path directory = Directories.temporary();
            serve(
                    "redis-server",
                    directory,
                    List.of(
                            "redis-server",
                            "--bind",
                            HOST,
                            "--port",
                            String.valueOf(PORT),
                            "--dir",
                            directory.toString(),
                            "--save",
                            "",
                            "--requirepass",
                            PASSWORD),
                    "Ready to accept connections");
        }

        static Jedis connect() {
            return new Jedis(
                    HOST,
                    PORT,
                    DefaultJedisClientConfig.builder().password(PASSWORD).build());
        }
    }
}
