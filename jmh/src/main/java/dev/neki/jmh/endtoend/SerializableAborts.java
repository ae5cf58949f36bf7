package dev.neki.jmh.endtoend;

import dev.neki.pgwire.SqlState;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Prints the share of SERIALIZABLE transactions that fail with 40001, on one Postgres and on four shards. Each transaction reads
 * in one step, and writes and commits in a second. One thread gives the sessions their turns in a seeded order, so the counts do
 * not depend on the machine's speed.
 */
@Command(name = "serializable-aborts", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class SerializableAborts implements Callable<Integer> {
    private static final String PASSWORD = "benchmark";
    private static final int ACCOUNTS = 10_000;

    @Option(names = "--transactions", description = "Of each count.")
    private int transactions = 300;

    @Option(names = "--sessions", split = ",", description = "How many take turns.")
    private List<Integer> sessionCounts = List.of(2, 8);

    /** Its statements name two accounts. */
    private enum Workload {
        ONE_ACCOUNT(
                "SELECT balance FROM accounts WHERE id = %1$d",
                "UPDATE accounts SET balance = balance + 1 WHERE id = %1$d"),
        READ_TWO("SELECT balance FROM accounts WHERE id = %1$d", "SELECT balance FROM accounts WHERE id = %2$d"),
        TRANSFER(
                "SELECT balance FROM accounts WHERE id IN (%1$d, %2$d)",
                "UPDATE accounts SET balance = balance - 1 WHERE id = %1$d;"
                        + " UPDATE accounts SET balance = balance + 1 WHERE id = %2$d");

        private final String first;
        private final String second;

        Workload(String first, String second) {
            this.first = "BEGIN ISOLATION LEVEL SERIALIZABLE; " + first;
            this.second = second + "; COMMIT";
        }
    }

    private static final class Session {
        private final Connection connection;
        private @Nullable String secondStep;

        Session(Connection connection) {
            this.connection = connection;
        }
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new SerializableAborts()).execute(arguments));
    }

    @Override
    public Integer call() throws SQLException {
        Path plain = Directories.temporary();
        Path sharded = Directories.temporary();
        try (EmbeddedPostgres postgres = EmbeddedPostgres.builder(plain.resolve("plain"), PASSWORD)
                        .start();
                LocalCluster cluster = LocalCluster.start(LocalClusterOptions.disposable(
                        sharded, Topology.ofShards(4), LocalClusterOptions.Transport.LOCAL, PASSWORD))) {
            load(postgres.endpoint(), "");
            load(cluster.router(), "SELECT __neki.shard_table('accounts');");
            System.out.println("| Workload | Sessions | Postgres | Four shards |\n|---|---|---|---|");
            for (Workload workload : Workload.values()) {
                for (int sessions : sessionCounts) {
                    System.out.printf(
                            Locale.ROOT,
                            "| %s | %d | %.1f%% | %.1f%% |%n",
                            workload.name().toLowerCase(Locale.ROOT).replace('_', '-'),
                            sessions,
                            percentAborted(postgres.endpoint(), workload, sessions),
                            percentAborted(cluster.router(), workload, sessions));
                }
            }
        } finally {
            Directories.delete(plain);
            Directories.delete(sharded);
        }
        return 0;
    }

    private static void load(Endpoint server, String placement) throws SQLException {
        try (Connection connection = connect(server)) {
            run(connection, "CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL);" + placement);
            run(connection, "INSERT INTO accounts SELECT generate_series(1, " + ACCOUNTS + "), 0; ANALYZE accounts");
        }
    }

    private double percentAborted(Endpoint server, Workload workload, int sessionCount) throws SQLException {
        List<Session> sessions = new ArrayList<>();
        try {
            while (sessions.size() < sessionCount) {
                sessions.add(new Session(connect(server)));
            }
            return 100.0 * aborts(sessions, workload) / transactions;
        } finally {
            for (Session session : sessions) {
                session.connection.close();
            }
        }
    }

    private int aborts(List<Session> sessions, Workload workload) throws SQLException {
        Random random = new Random(1);
        int aborted = 0;
        for (int ended = 0; ended < transactions; ) {
            Session session = sessions.get(random.nextInt(sessions.size()));
            String step = session.secondStep;
            session.secondStep = null;
            if (step == null) {
                int from = 1 + random.nextInt(ACCOUNTS);
                int to = 1 + random.nextInt(ACCOUNTS);
                step = workload.first.formatted(from, to);
                session.secondStep = workload.second.formatted(from, to);
            }
            if (!succeeds(session.connection, step)) {
                session.secondStep = null;
                aborted++;
            }
            ended += session.secondStep == null ? 1 : 0;
        }
        return aborted;
    }

    private static boolean succeeds(Connection connection, String step) throws SQLException {
        try {
            run(connection, step);
            return true;
        } catch (SQLException failure) {
            if (!SqlState.SERIALIZATION_FAILURE.equals(failure.getSQLState())) {
                throw failure;
            }
            run(connection, "ROLLBACK");
            return false;
        }
    }

    private static Connection connect(Endpoint server) throws SQLException {
        return server.connect("sslmode=disable", "preferQueryMode=simple");
    }

    private static void run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
