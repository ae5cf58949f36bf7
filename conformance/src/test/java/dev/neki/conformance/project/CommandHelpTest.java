package dev.neki.conformance.project;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.server.cli.Main;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Every command explains itself. */
class CommandHelpTest {
    static Stream<String> commands() {
        return withSubcommands(Main.commandLine()).map(CommandSpec::qualifiedName);
    }

    @ParameterizedTest
    @MethodSource("commands")
    void hasHelpAndAVersionAndRefusesAnUnknownOptionInOneLine(String command) {
        Program help = run(command + " --help");
        Program version = run(command + " --version");
        Program mistake = run(command + " --no-such-option");

        assertThat(help.output()).startsWith("Usage: " + command);
        assertThat(version.output()).startsWith("neki ").hasLineCount(1);
        assertThat(mistake.output()).hasLineCount(1).contains("see " + command + " --help");
        assertThat(Stream.of(help, version, mistake).map(Program::status)).containsExactly(0, 0, 2);
    }

    @Test
    void everyOptionAndParameterIsDescribed() {
        assertThat(withSubcommands(Main.commandLine())
                        .flatMap(command -> command.args().stream()
                                .filter(argument -> argument.description().length == 0)
                                .map(argument -> command.qualifiedName() + " " + argument.paramLabel())))
                .isEmpty();
    }

    @Test
    void completionKnowsCommandsAndOptions() {
        assertThat(run("neki completion").output()).contains("_picocli_neki_reshard_spread", "--topology");
    }

    private static Stream<CommandSpec> withSubcommands(CommandLine command) {
        return Stream.concat(
                Stream.of(command.getCommandSpec()),
                command.getSubcommands().values().stream().flatMap(CommandHelpTest::withSubcommands));
    }

    private static Program run(String line) {
        StringWriter output = new StringWriter();
        int status = Main.commandLine()
                .setOut(new PrintWriter(output))
                .setErr(new PrintWriter(output))
                .execute(line.substring("neki ".length()).split(" ", -1));
        return new Program(status, output.toString());
    }
}
