package dev.neki.conformance.compare;

import dev.neki.server.cli.Main;
import picocli.CommandLine;

/** The entry point of the distribution: the server's commands, and {@code compare}. */
public final class MainWithCompare {
    private MainWithCompare() {}

    public static void main(String[] arguments) {
        Main.run(commandLine(), arguments);
    }

    /** Returns all commands, ready to parse arguments and to run. */
    public static CommandLine commandLine() {
        return Main.commandLine(new CompareCommand()).registerConverter(Server.class, Server::parse);
    }
}
