package dev.neki.server.cli;

import picocli.CommandLine;

/** A subcommand of {@code neki} that another jar supplies, through {@code META-INF/services}. */
public interface CommandPlugin {
    /** Returns a new instance of the command, which gets {@code --help} and the error handling of all others. */
    CommandLine command();
}
