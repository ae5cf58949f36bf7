package dev.neki.jmh.endtoend;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.jmh.endtoend.Targets.Target;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the pgbench that is on the path. */
final class Pgbench {
    private static final Pattern RATE = Pattern.compile("tps = ([0-9.]+)");

    private Pgbench() {}

    /** Returns transactions per second. The script is for the option {@code -f -}. */
    static double rate(Target target, String options, String script) throws IOException {
        String output = run(target, "-n " + options, script);
        Matcher rate = RATE.matcher(output);
        if (!rate.find()) {
            throw new IOException("pgbench gave no rate: " + output);
        }
        return Double.parseDouble(rate.group(1));
    }

    static String run(Target target, String options, String script) throws IOException {
        return runClient(target, "pgbench " + options, script);
    }

    /** Runs one of Postgres's client programs with the target's URL as its last argument, and returns what it prints. */
    static String runClient(Target target, String line, String script) throws IOException {
        List<String> command = new ArrayList<>(List.of(line.split(" ", -1)));
        command.add(target.url());
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        try (OutputStream input = process.getOutputStream()) {
            input.write(script.getBytes(UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new IOException(command.getFirst() + " failed on " + target.name() + ": " + output);
        }
        return output;
    }
}
