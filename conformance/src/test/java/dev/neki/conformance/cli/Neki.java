package dev.neki.conformance.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.server.cli.Main;
import dev.neki.server.embedded.Endpoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The command line in a JVM of its own. */
public record Neki(Process process, Map<String, Endpoint> printed) implements AutoCloseable {
    /** Runs a command to its end. */
    public static Program run(String... arguments) {
        return Program.run(command(arguments));
    }

    /** Runs a command in this JVM, which is quicker. */
    public static Program runHere(String... arguments) {
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output, true);
        int status = Main.commandLine().setOut(writer).setErr(writer).execute(arguments);
        return new Program(status, output.toString());
    }

    /** Runs a command in this JVM that must succeed, and returns its output. */
    public static String succeed(String... arguments) {
        Program ended = runHere(arguments);
        assertThat(ended.status()).as(ended.output()).isZero();
        return ended.output();
    }

    /** Runs a command to its end with a file for its standard input, in a locale that has only ASCII. */
    static Program runOn(Path input, String... arguments) {
        ProcessBuilder builder = command(arguments).redirectInput(input.toFile());
        builder.environment().put("LC_ALL", "C");
        return Program.run(builder);
    }

    /** Runs {@code up} on a free port until it prints {@code ready}. An empty password stands for none. */
    static Neki up(Path directory, String password, String... options) throws IOException {
        return up(List.of(), directory, password, options);
    }

    /** Does the same with more options for the JVM, which otherwise has only its quick compiler. */
    public static Neki up(List<String> javaOptions, Path directory, String password, String... options)
            throws IOException {
        ProcessBuilder builder = command("up", "--port", "0", "--dir", directory.toString());
        builder.command().addAll(builder.command().indexOf("-cp"), javaOptions);
        builder.command().addAll(List.of(options));
        if (!password.isEmpty()) {
            builder.environment().put("NEKI_PASSWORD", password);
        }
        Path errors = directory.resolveSibling("errors.log");
        Process process = builder.redirectError(errors.toFile()).start();
        BufferedReader output = process.inputReader(UTF_8);
        Map<String, Endpoint> printed = new LinkedHashMap<>();
        for (String line = output.readLine(); !"ready".equals(line); line = output.readLine()) {
            if (line == null) {
                throw new IOException(Files.readString(errors));
            }
            String[] parts = line.split(": ", 2);
            printed.put(parts[0], Endpoint.parse(parts[1]));
        }
        return new Neki(process, printed);
    }

    public Endpoint router() {
        return printed.get("router");
    }

    /** Sends SIGTERM and waits. */
    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }

    private static ProcessBuilder command(String... arguments) {
        List<String> line = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "--enable-native-access=ALL-UNNAMED"));
        if (Runtime.version().feature() >= 23) {
            line.add("--sun-misc-unsafe-memory-access=allow");
        }
        line.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        line.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(line);
        builder.environment().keySet().removeAll(List.of("NEKI_PASSWORD", "JAVA_TOOL_OPTIONS"));
        return builder;
    }
}
