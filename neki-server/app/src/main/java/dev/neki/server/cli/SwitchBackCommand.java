package dev.neki.server.cli;

import dev.neki.server.workflows.reshard.importing.SwitchBack;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Undoes an import's switch, without losing what has been written since. */
@Command(name = "back", description = "Hands the writes back to an import's source that has kept following.")
@SuppressWarnings("NullAway.Init") // Picocli fills the fields in.
final class SwitchBackCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Mixin
    RouterAccess router;

    @Mixin
    FollowingSource source;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "How long to wait for the source to catch up, or for a lock (default: ${DEFAULT-VALUE}).")
    int timeout = 60;

    @Option(names = "--skip-comparison", description = "Does not compare all rows, which keeps the pause short.")
    boolean skipsComparison;

    @Override
    public Integer call() throws SQLException {
        source.with(
                router,
                subscription -> new SwitchBack(
                                subscription,
                                Duration.ofSeconds(timeout),
                                !skipsComparison,
                                command.commandLine().getOut()::println)
                        .run());
        return 0;
    }
}
