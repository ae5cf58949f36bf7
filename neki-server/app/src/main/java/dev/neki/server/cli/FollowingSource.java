package dev.neki.server.cli;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.jdbc.JdbcRunner;
import dev.neki.server.workflows.reshard.access.WorkflowClient;
import dev.neki.server.workflows.reshard.importing.ReverseSubscription;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that names an import's source, for the commands that concern its following the cluster. */
final class FollowingSource {
    @Option(
            names = "--source",
            paramLabel = "URL",
            defaultValue = "${env:NEKI_IMPORT_URL}",
            description = "The login that the import was started with (default: NEKI_IMPORT_URL).")
    @Nullable
    String url;

    interface Work {
        void run(ReverseSubscription subscription) throws SQLException;
    }

    /** Connects to both sides for the work. One such command runs at a time. */
    void with(RouterAccess router, Work work) throws SQLException {
        if (url == null) {
            throw new StartupException("name the import's source with --source");
        }
        try (Connection cluster = router.server().connectForScripts();
                Connection source = ServerUrl.ofArgument(url).connectForScripts()) {
            ReverseSubscription subscription =
                    new ReverseSubscription(runner(cluster), runner(source), new JdbcRunner(source)::copyIn);
            if (subscription
                    .source()
                    .values("SELECT pg_try_advisory_lock(hashtext('neki_back'))")
                    .contains("f")) {
                throw new StartupException("another command is working on this source");
            }
            work.run(subscription);
        }
    }

    private static SqlRunner runner(Connection connection) {
        SqlRunner sql = JdbcRunner.forAdministration(connection);
        sql.rows(WorkflowClient.EXACT_ROWS.entrySet().stream()
                .map(setting -> "SET " + setting.getKey() + " = " + Quoting.string(setting.getValue()))
                .collect(Collectors.joining("; ")));
        return sql;
    }
}
