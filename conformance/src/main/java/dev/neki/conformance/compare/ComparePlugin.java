package dev.neki.conformance.compare;

import dev.neki.server.cli.CommandPlugin;
import picocli.CommandLine;

/** Adds {@code neki compare} wherever this module is on the class path. */
public final class ComparePlugin implements CommandPlugin {
    @Override
    public CommandLine command() {
        return new CommandLine(new CompareCommand()).registerConverter(Server.class, Server::parse);
    }
}
