package dev.neki.server.junit;

import dev.neki.parser.script.Script;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.postgresql.PGConnection;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * Starts embedded Postgres shards and a router for tests, and deletes them afterwards. In a static field it gives all the tests of a class
 * one cluster, and in an instance field each test its own.
 *
 * <pre>
 * &#64;RegisterExtension
 * static final ShardedCluster CLUSTER = ShardedCluster.ofShards(2).withSetup(schema);
 *
 * &#64;Test
 * void findsACustomer(DataSource shop) { ... }
 * </pre>
 *
 * A parameter of type {@link DataSource} gets {@link #dataSource}.
 */
public final class ShardedCluster
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback, ParameterResolver {
    /** The backslash commands that only guard psql or shape its output. A setup always stops at its first error. */
    private static final Pattern HARMLESS_COMMAND = Pattern.compile(
            "(?s)\\\\(?:restrict|unrestrict|echo|timing|pset|set\\s+(?:ON_ERROR_STOP|QUIET|ECHO|VERBOSITY))\\b.*");

    private final Topology topology;
    private final List<String> setup;
    private @Nullable Running running;

    /** A cluster, and the class or the test at whose end it stops. */
    private record Running(LocalCluster cluster, Path directory, String owner) {}

    private ShardedCluster(Topology topology, List<String> setup) {
        this.topology = topology;
        this.setup = setup;
    }

    /** Describes a cluster whose tables are all unsharded, until {@code __neki.shard_table} shards them. */
    public static ShardedCluster ofShards(int count) {
        return of(Topology.ofShards(count));
    }

    /** Describes a cluster with this topology, whose shards must be called {@code shard1}, {@code shard2} and so on. */
    public static ShardedCluster of(Topology topology) {
        return new ShardedCluster(topology, List.of());
    }

    /** Returns a cluster that runs a script or a plain dump through its router once it has started, after any given before. */
    public ShardedCluster withSetup(String script) {
        return new ShardedCluster(
                topology, Stream.concat(setup.stream(), Stream.of(script)).toList());
    }

    /** Returns the superuser's connections to the database {@code postgres}, through the router. */
    public DataSource dataSource() {
        return dataSource(cluster().router());
    }

    /** Returns connections straight to one shard, to see which rows it holds. */
    public DataSource shard(String name) {
        Map<ShardId, EmbeddedPostgres> shards = cluster().shards();
        return shards.entrySet().stream()
                .filter(shard -> shard.getKey().name().equals(name))
                .map(shard -> dataSource(shard.getValue().endpoint()))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("there is no shard \"" + name + "\" among " + shards.keySet()));
    }

    /** Returns the running cluster, for its URL or to stop a shard. */
    public synchronized LocalCluster cluster() {
        if (running == null) {
            throw new IllegalStateException(
                    "the cluster runs only during tests, in a field that has @RegisterExtension");
        }
        return running.cluster();
    }

    @Override
    public void beforeAll(ExtensionContext context) throws SQLException {
        start(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) throws SQLException {
        start(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        stop(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        stop(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == DataSource.class;
    }

    @Override
    public DataSource resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return dataSource();
    }

    /** JUnit calls the matching callback also if the setup fails, so the cluster is still stopped. */
    private synchronized void start(ExtensionContext context) throws SQLException {
        if (running != null) {
            return;
        }
        Path directory = Directories.temporary();
        try {
            running = new Running(
                    LocalCluster.start(LocalClusterOptions.disposable(
                            directory, topology, LocalClusterOptions.Transport.LOCAL, null)),
                    directory,
                    context.getUniqueId());
        } catch (RuntimeException failure) {
            Directories.delete(directory);
            throw failure;
        }
        for (String script : setup) {
            run(Script.parse(script));
        }
    }

    private void run(Script script) throws SQLException {
        try (Connection connection = cluster().router().connect("preferQueryMode=simple");
                Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            List<Script.Item> items = script.items();
            for (int index = 0; index < items.size(); index++) {
                Script.Item item = items.get(index);
                Script.Item next = items.get(Math.min(index + 1, items.size() - 1));
                switch (item) {
                    case Script.Sql sql -> run(statement, sql, next);
                    case Script.Invalid invalid ->
                        throw new SQLException(
                                invalid.error().report(), invalid.error().sqlState());
                    case Script.MetaCommand command
                    when !HARMLESS_COMMAND.matcher(command.text()).matches() ->
                        throw new SQLException(item.location() + ": a setup script cannot have \\" + command.name());
                    default -> {}
                }
            }
        }
    }

    /** Runs a statement, with the item after it if that is its COPY data, and tells its line in any error. */
    private static void run(Statement statement, Script.Sql sql, Script.Item next) throws SQLException {
        try {
            if (next instanceof Script.CopyData data) {
                statement
                        .getConnection()
                        .unwrap(PGConnection.class)
                        .getCopyAPI()
                        .copyIn(sql.text(), new StringReader(data.text()));
            } else {
                statement.execute(sql.text());
            }
        } catch (SQLException failure) {
            throw new SQLException(sql.location() + ": " + failure.getMessage(), failure.getSQLState(), failure);
        } catch (IOException failure) {
            throw new SQLException(failure);
        }
    }

    private synchronized void stop(ExtensionContext context) {
        Running stopped = running;
        if (stopped != null && stopped.owner().equals(context.getUniqueId())) {
            running = null;
            try {
                stopped.cluster().close();
            } finally {
                Directories.delete(stopped.directory());
            }
        }
    }

    private static DataSource dataSource(Endpoint endpoint) {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setUrl(endpoint.jdbcUrl());
        return source;
    }
}
