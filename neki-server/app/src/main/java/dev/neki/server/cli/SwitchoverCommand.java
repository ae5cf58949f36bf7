package dev.neki.server.cli;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Hands a shard over to one of its replicas. */
@Command(name = "switchover", description = "Makes a replica the primary of its shard, and loses nothing.")
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class SwitchoverCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SHARD", description = "The shard's name.")
    String shard;

    @Option(
            names = "--to",
            paramLabel = "SERVER",
            description = "The replica, as neki status names it (default: the furthest).")
    @Nullable
    String server;

    @Mixin
    RouterAccess router;

    @Override
    public Integer call() throws SQLException {
        try (Connection connection = router.connect();
                PreparedStatement call = connection.prepareStatement("SELECT __neki.switchover(?, ?)")) {
            call.setString(1, shard);
            call.setString(2, server);
            call.execute();
            for (SQLWarning notice = call.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                System.out.println(notice.getMessage());
            }
        }
        return 0;
    }
}
