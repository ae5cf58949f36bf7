package dev.neki.server.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A process that cannot outlive this JVM. A small shell stands between them and holds the read end of a pipe. When the
 * JVM closes its end, or the kernel does because the JVM was killed, the shell signals the process.
 */
public final class ChildProcess implements AutoCloseable {
    private static final Duration START_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(60);
    private static final Duration POLL = Duration.ofMillis(10);

    /**
     * The signal is repeated, because a process that has only just started may still ignore it. The watcher's trap lets
     * its {@code sleep} finish, which would otherwise be left as an orphan.
     */
    private static final String SUPERVISOR = """
            signal=$1; shift
            exec 3<&0
            "$@" </dev/null 3<&- &
            child=$!
            trap '' HUP INT TERM
            { read -r line <&3; trap exit USR1; while kill -s "$signal" "$child"; do sleep 0.05; done; } 2>/dev/null &
            watcher=$!
            wait "$child"; status=$?
            kill -s USR1 "$watcher" 2>/dev/null; wait "$watcher" 2>/dev/null
            exit "$status"
            """;

    /** The signal that asks the process to stop. */
    public enum StopSignal {
        INT,
        TERM
    }

    private final String name;
    private final Process supervisor;
    private final Path log;
    private final long logStart;

    private ChildProcess(String name, Process supervisor, Path log, long logStart) {
        this.name = name;
        this.supervisor = supervisor;
        this.log = log;
        this.logStart = logStart;
    }

    /** Starts a command, appending its output to a log. Variables that libpq and Postgres read are not passed on. */
    public static ChildProcess start(String name, List<String> command, StopSignal signal, Path log) {
        List<String> supervised = new ArrayList<>(List.of("sh", "-c", SUPERVISOR, "neki-supervisor", signal.name()));
        supervised.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(supervised)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(variable -> variable.startsWith("PG"));
        try {
            long logStart = Files.exists(log) ? Files.size(log) : 0;
            return new ChildProcess(name, builder.start(), log, logStart);
        } catch (IOException failure) {
            throw new StartupException("cannot start " + name + ": " + failure.getMessage(), failure);
        }
    }

    /** Waits until the condition holds. If the process ends first, throws with the reason from its log. */
    public void awaitReady(BooleanSupplier ready) {
        long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
        while (!ready.getAsBoolean()) {
            // The condition may be that the process has ended, which it can do between the two looks.
            if (!supervisor.isAlive() && !ready.getAsBoolean()) {
                throw failure();
            }
            if (Thread.currentThread().isInterrupted() || System.nanoTime() - deadline > 0) {
                close();
                throw new StartupException(name + " did not become ready; see " + log);
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    /** Waits until the process ends by itself, and throws with the reason from its log unless it succeeded. */
    public void awaitSuccess() {
        awaitReady(() -> !supervisor.isAlive());
        if (supervisor.exitValue() != 0) {
            throw failure();
        }
    }

    /** Returns what the process has written since it started. */
    public String output() {
        try (InputStream bytes = Files.newInputStream(log)) {
            bytes.skipNBytes(logStart);
            return new String(bytes.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Completes when the process has ended, for whatever reason. */
    public CompletableFuture<?> onExit() {
        return supervisor.onExit();
    }

    boolean isAlive() {
        return supervisor.isAlive();
    }

    /** Whether the process with this id is the one that was started. */
    public boolean hasPid(long pid) {
        return ProcessHandle.of(pid)
                .flatMap(ProcessHandle::parent)
                .filter(parent -> parent.pid() == supervisor.pid())
                .isPresent();
    }

    /** Asks the process to stop, and returns at once. */
    public void signal() {
        try {
            supervisor.getOutputStream().close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Kills the process and its own children without warning, as a power cut would. */
    public void kill() {
        supervisor.descendants().toList().forEach(ProcessHandle::destroyForcibly);
        supervisor.onExit().join();
    }

    /** Stops the process and waits for it. One that takes more than a minute is killed. */
    @Override
    public void close() {
        signal();
        supervisor
                .onExit()
                .completeOnTimeout(supervisor, STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                .join();
        if (supervisor.isAlive()) {
            kill();
        }
    }

    private StartupException failure() {
        List<String> lines = output().strip().lines().toList();
        String reason = lines.stream()
                .filter(line -> line.contains("FATAL:") || line.contains("error:"))
                .findFirst()
                .orElse(lines.isEmpty() ? "exit status " + supervisor.exitValue() : lines.getLast());
        return new StartupException(name + " failed: " + reason + " (see " + log + ")");
    }
}
