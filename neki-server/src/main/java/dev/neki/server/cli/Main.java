package dev.neki.server.cli;

import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point. */
@Command(
        name = "neki",
        description = "Many Postgres servers that look like one.",
        synopsisSubcommandLabel = "COMMAND",
        footer = "%nEach command has its own --help.",
        subcommands = {
            DemoCommand.class,
            UpCommand.class,
            RouterCommand.class,
            SidecarCommand.class,
            StatusCommand.class,
            SwitchoverCommand.class,
            ConnectorCommand.class,
            ExplainCommand.class,
            ReshardCommand.class,
            AdviseCommand.class,
            CompletionCommand.class
        })
public final class Main {
    /** The library logs each lost connection, which clients are told of anyway. A logger lasts only while it is held. */
    private static final Logger GRPC_LOG = Logger.getLogger("io.grpc");

    private Main() {}

    public static void main(String[] arguments) {
        CommandLine commands = commandLine();
        commands.getCommandSpec()
                .usageMessage()
                .footer("%nEach command has its own --help, and so has `./neki compare`, which compares two servers.");
        run(commands, arguments);
    }

    /** Runs the command that the arguments name, and ends the process with its status. */
    public static void run(CommandLine commands, String[] arguments) {
        GRPC_LOG.setLevel(Level.SEVERE);
        System.exit(commands.execute(arguments.length == 0 ? new String[] {"--help"} : arguments));
    }

    /** Returns the server's commands and any others, ready to parse arguments and to run. */
    public static CommandLine commandLine(Object... others) {
        CommandLine commands = new CommandLine(new Main());
        List.of(others).forEach(commands::addSubcommand);
        return CommandLines.withManners(commands);
    }
}
