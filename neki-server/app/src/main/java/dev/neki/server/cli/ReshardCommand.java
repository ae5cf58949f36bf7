package dev.neki.server.cli;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.jdbc.JdbcRunner;
import dev.neki.server.workflows.reshard.importing.ReverseSubscription;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** Calls the resharding functions, and shows a workflow's progress. The workflow goes on if the command is stopped. */
@Command(
        name = "reshard",
        description = "Moves rows between shards while clients go on.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = SwitchBackCommand.class)
@SuppressWarnings("NullAway.Init") // Picocli fills the fields in.
final class ReshardCommand {
    private static final Duration POLL = Duration.ofMillis(250);

    private static final String SWITCH = "switch_workflow(?::pg_catalog.interval, wait => false)";
    private static final String PROGRESS = """
            SELECT stage, finished_at IS NOT NULL, error, concat(stage, ' in ' || database,
                CASE WHEN stage = 'copying' THEN format(': %s of %s tables, %s of about %s rows', tables_copied, tables, rows_copied, rows_expected)
                    WHEN stage = 'done' THEN format(': %s; the longest pause was %s ms', description, pause_ms)
                    WHEN stage IN ('following', 'ready') THEN format(': %s changes applied', changes_applied) END,
                '; waiting for ' || waiting_for)
            FROM __neki.workflows ORDER BY id DESC LIMIT 1""";

    @Spec
    CommandSpec command;

    /** What the commands that start a workflow share. */
    static final class Start {
        @Mixin
        RouterAccess router;

        @Option(names = "--no-switch", description = "Stops when the copy is ready, until `neki reshard switch`.")
        boolean noSwitch;
    }

    static final class Group {
        @Option(names = "--group", paramLabel = "UID", description = "The shard group, if the topology has several.")
        @Nullable
        String uid;
    }

    static final class Destination {
        @Option(names = "--to", paramLabel = "SHARD", required = true, description = "The shard that gets the rows.")
        String shard;
    }

    /** How an import's source goes on after the switch. */
    static final class Following {
        @Option(
                names = "--keep-following",
                description = "Has an import's source follow the cluster, for `neki reshard back`.")
        boolean wanted;

        @Mixin
        FollowingSource source;

        @Option(
                names = "--router-address",
                paramLabel = "HOST:PORT",
                converter = Addresses.class,
                description = "Where the source reaches the routers (default: as this command does).")
        @Nullable
        HostAndPort address;
    }

    static final class Addresses implements ITypeConverter<HostAndPort> {
        @Override
        public HostAndPort convert(String text) {
            try {
                return HostAndPort.parse(text);
            } catch (IllegalArgumentException malformed) {
                throw new TypeConversionException(malformed.getMessage());
            }
        }
    }

    @Command(description = "Splits a group's keys evenly between these shards.")
    void spread(
            @Mixin Start start,
            @Mixin Group group,
            @Parameters(paramLabel = "SHARD", arity = "1..*", description = "All shards that are to hold its rows.")
                    String[] shards)
            throws SQLException {
        start(start, "reshard(?, ?", shards, group.uid);
    }

    @Command(description = "Moves a range of keys to a shard, which splits or merges ranges.")
    void range(
            @Mixin Start start,
            @Mixin Group group,
            @Option(names = "--start", paramLabel = "HEX", description = "Inclusive; open by default.") @Nullable
                    String from,
            @Option(names = "--end", paramLabel = "HEX", description = "Exclusive; open by default.") @Nullable
                    String to,
            @Mixin Destination destination)
            throws SQLException {
        start(start, "move_range(?, ?, ?, ?", from, to, destination.shard, group.uid);
    }

    @Command(description = "Moves the rows of one key, in all tables of its group, to a shard.")
    void tenant(
            @Mixin Start start,
            @Mixin Destination destination,
            @Parameters(index = "0", paramLabel = "TABLE", description = "A sharded table.") String table,
            @Parameters(
                            index = "1..*",
                            paramLabel = "VALUE",
                            arity = "1..*",
                            description = "A value for each column of its key.")
                    String[] key)
            throws SQLException {
        start(start, "move_tenant(?::pg_catalog.regclass, ?, ?", table, key, destination.shard);
    }

    @Command(description = "Shards a table by other columns.")
    void key(
            @Mixin Start start,
            @Parameters(index = "0", paramLabel = "TABLE", description = "A sharded table.") String table,
            @Parameters(index = "1..*", paramLabel = "COLUMN", arity = "1..*", description = "The new shard key.")
                    String[] columns)
            throws SQLException {
        start(start, "change_shard_key(?::pg_catalog.regclass, ?", table, columns);
    }

    @Command(description = "Moves all rows to where a topology document wants them.")
    void topology(
            @Mixin Start start, @Parameters(paramLabel = "FILE", description = "The topology document.") Path file)
            throws SQLException {
        start(
                start,
                "move_to_topology(?::pg_catalog.json",
                TopologyFile.read(file).toJson());
    }

    @Command(
            name = "import",
            description = "Copies and follows a plain Postgres's database, until `neki reshard switch`.")
    void importFrom(
            @Mixin RouterAccess router,
            @Option(
                            names = "--from",
                            paramLabel = "URL",
                            required = true,
                            defaultValue = "${env:NEKI_IMPORT_URL}",
                            description =
                                    "A login there that owns the tables and may replicate (default: NEKI_IMPORT_URL).")
                    String url,
            @Option(names = "--trusted", paramLabel = "FILE", description = "A certificate on the routers, for TLS.")
                    @Nullable
                    String trusted,
            @Option(names = "--schema-only", description = "Stops after the schema, so that tables can be placed.")
                    boolean schemaOnly)
            throws SQLException {
        try (Connection connection = router.connect()) {
            call(connection, "import_schema(?, ?)", url, trusted);
            if (!schemaOnly) {
                call(connection, "import_rows(?, ?, wait => false)", url, trusted);
                watch(connection, true);
            }
        }
    }

    @Command(name = "switch", description = "Lets the running workflow switch.")
    void letSwitch(
            @Mixin RouterAccess router,
            @Option(
                            names = "--max-pause",
                            paramLabel = "INTERVAL",
                            description = "The longest that clients may be held.")
                    @Nullable
                    String pause,
            @Mixin Following following)
            throws SQLException {
        try (Connection connection = router.connect()) {
            if (!following.wanted) {
                call(connection, SWITCH, pause);
                watch(connection, false);
                return;
            }
            following.source.with(router, subscription -> {
                if (!subscription.hasBegunToSwitch()) {
                    subscription.create(
                            (role, password) -> router.server().forServer(following.address, role, password));
                    call(connection, SWITCH, pause);
                }
                try {
                    watch(connection, false);
                } catch (StartupException undone) {
                    subscription.dropUnlessSwitched();
                    throw undone;
                }
                subscription.enable();
                command.commandLine().getOut().println("the source follows the cluster");
            });
        }
    }

    @Command(
            name = "stop-following",
            description = "Ends the following of an import's source, and with it the way back.")
    void stopFollowing(@Mixin RouterAccess router, @Mixin FollowingSource source) throws SQLException {
        source.with(router, ReverseSubscription::drop);
    }

    @Command(description = "Cancels the running workflow, unless it has switched.")
    void cancel(@Mixin RouterAccess router) throws SQLException {
        try (Connection connection = router.connect()) {
            call(connection, "cancel_workflow()");
        }
    }

    @Command(description = "Shows the latest workflow's progress until it ends or is ready to switch.")
    void status(@Mixin RouterAccess router) throws SQLException {
        try (Connection connection = router.connect()) {
            watch(connection, true);
        }
    }

    private void start(Start start, String opening, @Nullable Object... arguments) throws SQLException {
        try (Connection connection = start.router.connect()) {
            call(connection, opening + ", wait => false, auto_switch => " + !start.noSwitch + ")", arguments);
            watch(connection, start.noSwitch);
        }
    }

    private void call(Connection connection, String function, @Nullable Object... arguments) throws SQLException {
        try (PreparedStatement call = connection.prepareStatement("SELECT __neki." + function)) {
            for (int index = 0; index < arguments.length; index++) {
                call.setObject(index + 1, arguments[index]);
            }
            call.execute();
            for (SQLWarning warning = call.getWarnings(); warning != null; warning = warning.getNextWarning()) {
                command.commandLine().getErr().println("warning: " + warning.getMessage());
            }
        }
    }

    private void watch(Connection connection, boolean untilReady) throws SQLException {
        // The database's owner chooses its search path, and could have the query call its own functions.
        JdbcRunner.forAdministration(connection);
        String shown = "";
        try (PreparedStatement query = connection.prepareStatement(PROGRESS)) {
            while (true) {
                ResultSet row = query.executeQuery();
                if (!row.next()) {
                    throw new StartupException("no workflow has been started");
                }
                String stage = row.getString(1);
                if (stage.equals("failed") || stage.equals("cancelled")) {
                    throw new StartupException(
                            Objects.requireNonNullElse(row.getString(3), "the workflow has been cancelled"));
                }
                if (!row.getString(4).equals(shown)) {
                    shown = row.getString(4);
                    command.commandLine().getOut().println(shown);
                }
                if (row.getBoolean(2) || (untilReady && stage.equals("ready"))) {
                    return;
                }
                LockSupport.parkNanos(POLL.toNanos());
            }
        }
    }
}
