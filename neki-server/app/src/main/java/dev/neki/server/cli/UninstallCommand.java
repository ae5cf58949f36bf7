package dev.neki.server.cli;

import dev.neki.server.uninstall.ServerUninstall;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Makes a server a plain Postgres again. */
@Command(name = "uninstall", description = "Removes the router's objects from a server that has all rows.")
@SuppressWarnings("NullAway.Init") // Picocli fills the required fields in.
final class UninstallCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Parameters(
            paramLabel = "URL",
            description =
                    "A superuser's login to the Postgres server, which no router may be using. PGPASSWORD gives a password that it lacks.")
    String url;

    @Override
    public Integer call() throws SQLException {
        ServerUrl server = ServerUrl.ofArgument(url);
        List<String> databases = new ServerUninstall(
                        database -> server.withDatabase(database).connectForScripts())
                .run(server.endpoint().database());
        command.commandLine()
                .getOut()
                .println(
                        databases.isEmpty()
                                ? "no database has the router's objects"
                                : "uninstalled from " + String.join(", ", databases));
        return 0;
    }
}
