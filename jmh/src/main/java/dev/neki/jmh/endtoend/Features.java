package dev.neki.jmh.endtoend;

import static java.util.stream.Collectors.joining;

import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.io.StringReader;
import java.io.Writer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Prints the time of keys, triggers, stored code and sessions' features for few rows and for many, beside one Postgres's. */
@Command(name = "features", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class Features implements Callable<Integer> {
    private static final Application SCHEMA = new Application("features", List.of());
    private static final int FETCH_ROWS = 100;

    /** They run in this order, each on the rows that those before it have left. */
    private static final List<Feature> ALL = List.of(
            copy("COPY with a global unique key", "accounts (id, email)", row -> row + "\tuser" + row),
            copy("COPY with a foreign key across shards", "entries", row -> row + "\t" + (row / 2 + 1)),
            copy("COPY with an AFTER ROW trigger that writes to another shard", "audited", row -> row + "\t0"),
            statement("UPDATE with that trigger", "UPDATE audited SET value = value + 1"),
            statement(
                    "INSERT with a BEFORE ROW trigger that writes to another shard",
                    "INSERT INTO counted SELECT i, i % 100 FROM generate_series(1, :rows) i"),
            block("A loop of INSERTs", "FOR i IN 1..:rows LOOP INSERT INTO plain VALUES (i, i); END LOOP;"),
            block(
                    "A loop over a query, with an UPDATE",
                    "FOR r IN TABLE plain LOOP UPDATE plain SET value = r.value + 1 WHERE id = r.id; END LOOP;"),
            block("A loop that catches duplicate keys", """
                    FOR i IN 1..:rows LOOP
                        BEGIN INSERT INTO plain VALUES (2 * i, i); EXCEPTION WHEN unique_violation THEN END;
                    END LOOP;"""),
            block(
                    "A loop of arithmetic",
                    "n := count(*) FROM plain; FOR i IN 1..:rows LOOP n := n + i % 3 * 2; END LOOP;"),
            block(
                    "A loop of expressions that a shard computes",
                    "n := count(*) FROM plain; FOR i IN 1..:rows LOOP t := jsonb_build_object('n', n + i); END LOOP;"),
            new Feature("A cursor, 100 rows at a time", Features::fetch),
            new Feature(
                    "COPY TO, as pg_dump does",
                    (connection, rows) -> copier(connection).copyOut("COPY entries TO STDOUT", Writer.nullWriter())),
            statement("UPDATE of a global unique key", "UPDATE accounts SET email = email || '@example.com'"),
            statement("ON CONFLICT on a global unique key", """
                    INSERT INTO accounts SELECT -i, 'user' || 2 * i || '@example.com' FROM generate_series(1, :rows) i
                    ON CONFLICT (email) DO UPDATE SET balance = accounts.balance + 1"""),
            statement("UPDATE of the shard key", "UPDATE entries SET id = -id"),
            statement("DELETE that cascades across shards", "DELETE FROM accounts"),
            new Feature("NOTIFY to a listener, one at a time", Features::sendNotifications));

    @Option(names = "--rows", split = ",", description = "The sizes.")
    private List<Integer> sizes = List.of(100, 5000);

    @Option(names = "--rounds", description = "Counted, after one that warms up.")
    private int rounds = 3;

    @Option(names = "--launcher", description = "The neki script.")
    private Path launcher = Path.of("../neki");

    private interface Work {
        void run(Connection connection, int rows) throws IOException, SQLException;
    }

    private record Feature(String name, Work work) {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Features()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException, SQLException {
        // By feature, size, target and round.
        double[][][][] millis = new double[ALL.size()][sizes.size()][2][rounds + 1];
        try (Targets running = new Targets()) {
            List<Target> targets = running.startWithHeap(launcher.toAbsolutePath(), "512m");
            for (int round = 0; round <= rounds; round++) {
                for (int size = 0; size < sizes.size(); size++) {
                    for (int target = 0; target < targets.size(); target++) {
                        double[] times = timeAll(targets.get(target), sizes.get(size));
                        for (int feature = 0; feature < times.length; feature++) {
                            millis[feature][size][target][round] = times[feature];
                        }
                    }
                }
            }
        }
        System.out.println(sizes.stream().map("%,d rows"::formatted).collect(joining(" | ", "| Feature | ", " |")));
        System.out.println("|---".repeat(sizes.size() + 1) + "|");
        for (int feature = 0; feature < ALL.size(); feature++) {
            System.out.println(Arrays.stream(millis[feature])
                    .map(byTarget -> cell(median(byTarget[0]), median(byTarget[1])))
                    .collect(joining(" | ", "| " + ALL.get(feature).name() + " | ", " |")));
        }
        return 0;
    }

    private static double[] timeAll(Target target, int rows) throws IOException, SQLException {
        SCHEMA.load(target);
        double[] millis = new double[ALL.size()];
        try (Connection connection = Tables.connect(target)) {
            for (int feature = 0; feature < millis.length; feature++) {
                long start = System.nanoTime();
                ALL.get(feature).work().run(connection, rows);
                millis[feature] = (System.nanoTime() - start) / 1e6;
            }
        }
        return millis;
    }

    private double median(double[] byRound) {
        return Arrays.stream(byRound).skip(1).sorted().toArray()[rounds / 2];
    }

    private static String cell(double postgres, double router) {
        return String.format(Locale.ROOT, "%,.0f ms (%.1f×)", router, router / postgres);
    }

    private static Feature copy(String name, String table, IntFunction<String> line) {
        return new Feature(name, (connection, rows) -> {
            String lines = IntStream.rangeClosed(1, rows).mapToObj(line).collect(joining("\n"));
            copier(connection).copyIn("COPY " + table + " FROM STDIN", new StringReader(lines));
        });
    }

    private static Feature statement(String name, String sql) {
        return new Feature(
                name, (connection, rows) -> execute(connection, sql.replace(":rows", Integer.toString(rows)), 1));
    }

    private static Feature block(String name, String body) {
        return statement(name, "DO $$ DECLARE n bigint; t text; r record; BEGIN " + body + " END $$");
    }

    private static void fetch(Connection connection, int rows) throws SQLException {
        execute(connection, "BEGIN; DECLARE pages CURSOR FOR SELECT * FROM entries ORDER BY id", 1);
        execute(connection, "FETCH " + FETCH_ROWS + " FROM pages", rows / FETCH_ROWS);
        execute(connection, "COMMIT", 1);
    }

    private static void sendNotifications(Connection connection, int rows) throws SQLException {
        execute(connection, "LISTEN news", 1);
        execute(connection, "NOTIFY news, 'an item'", rows);
    }

    private static void execute(Connection connection, String sql, int times) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (int time = 0; time < times; time++) {
                statement.execute(sql);
            }
        }
    }

    private static CopyManager copier(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI();
    }
}
