package dev.neki.server.cluster;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.JsonFile;
import dev.neki.server.embedded.ChildProcess;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code neki router} or {@code neki sidecar} that runs in a JVM like this one. */
record NekiProcess(ChildProcess process, HostAndPort address) implements AutoCloseable {
    private static final String MAIN_CLASS = "dev.neki.server.cli.Main";
    private static final Pattern READY = Pattern.compile("(?ms)^(?:router|sidecar): (\\S+)$.*^ready$");

    /** Writes the config into the cluster's directory, starts the command on it, and waits until it is ready. */
    static NekiProcess start(String command, String name, Object config, ClusterDirectory directory) {
        Path file = directory.processFile(name + ".json");
        JsonFile.write(file, config);
        List<String> line = new ArrayList<>();
        line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // An agent, such as a debugger, holds a port or a file that only one process can have.
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> !option.startsWith("-agent") && !option.startsWith("-javaagent"))
                // The children read the archive of classes, and leave writing it to this process.
                .filter(option -> !option.equals("-XX:+AutoCreateSharedArchive"))
                .forEach(line::add);
        line.addAll(List.of(
                "-cp", System.getProperty("java.class.path"), MAIN_CLASS, command, "--config", file.toString()));
        ChildProcess process =
                ChildProcess.start(name, line, ChildProcess.StopSignal.TERM, directory.processFile(name + ".log"));
        Matcher ready = READY.matcher("");
        process.awaitReady(() -> ready.reset(process.output()).find());
        return new NekiProcess(process, HostAndPort.parse(ready.group(1)));
    }

    @Override
    public void close() {
        process.close();
    }
}
