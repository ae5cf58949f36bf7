package dev.neki.server.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Prints the script that completes commands and options. */
@Command(name = "completion", description = "Prints completion for bash and zsh. Use: source <(neki completion)")
@SuppressWarnings("NullAway.Init") // Picocli fills the field in.
final class CompletionCommand implements Runnable {
    @Spec
    CommandSpec command;

    @Override
    public void run() {
        CommandSpec root = command.root();
        command.commandLine().getOut().println(AutoComplete.bash(root.name(), root.commandLine()));
    }
}
