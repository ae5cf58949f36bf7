package dev.neki.server.cli;

import dev.neki.server.workflows.admission.PromotionCheck;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Tells routers to follow a promoted server. It goes to that server, since no router may be able to take a login. */
@Command(name = "accept-loss", description = "Lets routers follow a promoted standby that may lack commits.")
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class AcceptLossCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "URL",
            description =
                    "A superuser's login to the promoted Postgres server. PGPASSWORD gives a password that it lacks.")
    String url;

    @Override
    public Integer call() throws SQLException {
        ServerUrl server = ServerUrl.ofArgument(url);
        try (Connection connection = server.connectForScripts();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute(PromotionCheck.RECORD_LOSS);
            statement.execute(PromotionCheck.ACCEPT_LOSS);
            connection.commit();
        }
        System.out.println("routers now follow " + server.endpoint().host() + ":"
                + server.endpoint().port());
        return 0;
    }
}
