package dev.neki.server.cli;

import java.util.ServiceLoader;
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
            AcceptLossCommand.class,
            ConnectorCommand.class,
            ExplainCommand.class,
            FormatCommand.class,
            DescribeCommand.class,
            ReshardCommand.class,
            AdviseCommand.class,
            CheckCommand.class,
            UninstallCommand.class,
            CompletionCommand.class
        })
public final class Main {
    /** The library logs each lost connection, which clients are told of anyway. A logger lasts only while it is held. */
    private static final Logger GRPC_LOG = Logger.getLogger("io.grpc");

    private Main() {}

    /** Runs the command that the arguments name, and ends the process with its status. */
    public static void main(String[] arguments) {
        GRPC_LOG.setLevel(Level.SEVERE);
        System.exit(commandLine().execute(arguments.length == 0 ? new String[] {"--help"} : arguments));
    }

    /** Returns the server's commands and those of plug-ins, ready to parse arguments and to run. */
    public static CommandLine commandLine() {
        CommandLine commands = new CommandLine(new Main());
        ServiceLoader.load(CommandPlugin.class).forEach(plugin -> commands.addSubcommand(plugin.command()));
        if (!commands.getSubcommands().containsKey("compare")) {
            // The launcher in the sources builds that plug-in only when it is asked for.
            commands.getCommandSpec()
                    .usageMessage()
                    .footer(
                            "%nEach command has its own --help, and so has `./neki compare`, which compares two servers.");
        }
        return CommandLines.withManners(commands);
    }
}
