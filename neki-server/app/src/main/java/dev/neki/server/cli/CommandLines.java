package dev.neki.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.neki.parser.SqlSyntaxException;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.embedded.StartupException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/**
 * Gives commands their common manners: {@code --help} and {@code --version} at every level, and errors in one line, with
 * exit status 1, or 2 for bad usage.
 */
public final class CommandLines {
    private static final String TRACE_VARIABLE = "NEKI_STACK_TRACE";

    private CommandLines() {}

    /** Returns the command line of an object that has picocli's annotations. */
    public static CommandLine of(Object command) {
        return withManners(new CommandLine(command));
    }

    static CommandLine withManners(CommandLine commandLine) {
        addHelp(commandLine);
        return commandLine
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(CommandLines::badUsage)
                .setExecutionExceptionHandler(CommandLines::failed);
    }

    private static void addHelp(CommandLine command) {
        // The version is in the jar's manifest.
        String version = requireNonNullElse(CommandLines.class.getPackage().getImplementationVersion(), "unpackaged");
        // Picocli's standard mixin, added this late, would shift the arguments of a command that is a method.
        command.getCommandSpec()
                .version("neki " + version)
                .addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .description("Shows this help.")
                        .build())
                .addOption(OptionSpec.builder("-V", "--version")
                        .versionHelp(true)
                        .description("Shows the version.")
                        .build());
        command.getSubcommands().values().forEach(CommandLines::addHelp);
    }

    private static int badUsage(ParameterException invalid, String[] arguments) {
        CommandLine command = invalid.getCommandLine();
        report(
                command,
                invalid.getMessage() + "; see " + command.getCommandSpec().qualifiedName() + " --help");
        return ExitCode.USAGE;
    }

    private static int failed(Exception failure, CommandLine command, ParseResult parsed) {
        if (failure instanceof SqlSyntaxException invalid) {
            // The caret needs lines of its own, which other errors do not get.
            command.getErr().println("neki: " + invalid.report());
            command.getErr().flush();
        } else {
            report(command, describe(failure));
        }
        if (System.getenv(TRACE_VARIABLE) != null) {
            failure.printStackTrace(command.getErr());
        }
        return ExitCode.SOFTWARE;
    }

    private static String describe(Exception failure) {
        if (failure instanceof PostgresException refusal) {
            String hint = refusal.diagnostic().hint();
            return refusal.getMessage() + (hint == null ? "" : ". " + hint);
        }
        ServerErrorMessage error = failure instanceof PSQLException reported ? reported.getServerErrorMessage() : null;
        if (error != null) {
            return error.getMessage() + (error.getHint() == null ? "" : ". " + error.getHint());
        }
        if (failure instanceof StartupException
                || failure instanceof UncheckedIOException
                || failure instanceof SQLException) {
            return String.valueOf(failure.getMessage());
        }
        return "internal error: " + failure + "; " + TRACE_VARIABLE + "=1 shows where";
    }

    private static void report(CommandLine command, String message) {
        command.getErr().println("neki: " + message.replaceAll("\\s*\\R\\s*", " "));
        command.getErr().flush();
    }
}
