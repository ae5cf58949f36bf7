package dev.neki.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.parser.format.SqlFormatter;
import dev.neki.server.config.TextFile;
import dev.neki.server.embedded.StartupException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Formats a script, as a filter for an editor or a pipe. */
@Command(name = "format", description = "Formats SQL and PL/pgSQL, from standard input to standard output, in UTF-8.")
@SuppressWarnings("NullAway.Init") // Picocli fills the command in.
final class FormatCommand implements Callable<Integer> {
    @Option(names = "--width", paramLabel = "COLUMNS", description = "The width of a line. Default: ${DEFAULT-VALUE}.")
    int width = SqlFormatter.DEFAULT.width();

    @Option(names = "--keywords", paramLabel = "CASE", description = "upper, lower or keep. Default: upper.")
    SqlFormatter.KeywordCase keywordCase = SqlFormatter.DEFAULT.keywordCase();

    @Option(names = "--keep-bodies", description = "Leaves the code of functions and DO blocks as it is.")
    boolean keepsBodies;

    @Option(names = "--keep-invalid", description = "Copies a statement that does not parse, and goes on.")
    boolean keepsInvalid;

    @Option(names = "--check", description = "Prints nothing, and fails if formatting would change the text.")
    boolean checks;

    @Spec
    CommandSpec command;

    @Override
    public Integer call() {
        SqlFormatter formatter = formatter();
        String sql = TextFile.readStandardInput();
        String formatted = formatter.format(sql);
        if (checks && !formatted.equals(sql)) {
            throw new StartupException("the text is not formatted");
        }
        // Bytes, because picocli's writer has the locale's encoding, which may lack the text's characters.
        System.out.writeBytes(checks ? new byte[0] : formatted.getBytes(UTF_8));
        if (System.out.checkError()) {
            throw new StartupException("cannot write to standard output");
        }
        return ExitCode.OK;
    }

    private SqlFormatter formatter() {
        try {
            return new SqlFormatter(width, keywordCase, !keepsBodies, keepsInvalid);
        } catch (IllegalArgumentException invalid) {
            throw new ParameterException(command.commandLine(), String.valueOf(invalid.getMessage()));
        }
    }
}
