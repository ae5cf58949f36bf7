package dev.neki.server.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A directory with {@code initdb} and {@code postgres}, and the way to run them as this user. */
public final class PostgresBinaries {
    private static final int OLDEST_VERSION = 15;
    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");

    /**
     * Postgres refuses to run as root. Each of these shows it another user and still lets it reach root's files. The
     * second is for containers, which often forbid user namespaces.
     */
    private static final List<List<String>> WAYS_TO_LEAVE_ROOT = List.of(
            List.of("unshare", "--user"),
            List.of(
                    "setpriv",
                    "--reuid=65534",
                    "--regid=65534",
                    "--clear-groups",
                    "--securebits=+no_setuid_fixup",
                    "--inh-caps=+dac_override",
                    "--ambient-caps=+dac_override"));

    private final Path directory;
    private final List<String> prefix;
    private final int majorVersion;

    private PostgresBinaries(Path directory, List<String> prefix, int majorVersion) {
        this.directory = directory;
        this.prefix = prefix;
        this.majorVersion = majorVersion;
    }

    /** Returns the Postgres 18 on the class path, which is unpacked into the user's cache on first use. */
    public static PostgresBinaries bundled() {
        return in(BundledArchive.unpacked().resolve("bin"));
    }

    /** Returns an installed Postgres, such as the one in {@code /usr/lib/postgresql/15/bin}. */
    public static PostgresBinaries in(Path directory) {
        for (String program : List.of("initdb", "postgres")) {
            if (!Files.isExecutable(directory.resolve(program))) {
                throw new StartupException("there is no program " + program + " in " + directory);
            }
        }
        Path absolute = directory.toAbsolutePath();
        String banner = output(List.of(absolute.resolve("postgres").toString(), "--version"));
        Matcher version = VERSION.matcher(banner);
        if (!version.find() || Integer.parseInt(version.group(1)) < OLDEST_VERSION) {
            throw new StartupException(
                    "Postgres " + OLDEST_VERSION + " or newer is needed, but " + directory + " says: " + banner);
        }
        return new PostgresBinaries(absolute, unprivileged(), Integer.parseInt(version.group(1)));
    }

    /** Returns the major version, such as 18. */
    public int majorVersion() {
        return majorVersion;
    }

    /** Returns the directory that the programs are in. */
    public Path directory() {
        return directory;
    }

    /** Returns the start of a command that runs one of the programs; the caller adds arguments. */
    public List<String> command(String program) {
        List<String> command = new ArrayList<>(prefix);
        command.add(directory.resolve(program).toString());
        return command;
    }

    private static List<String> unprivileged() {
        if (!output(List.of("id", "-u")).equals("0")) {
            return List.of();
        }
        for (List<String> way : WAYS_TO_LEAVE_ROOT) {
            List<String> probe = new ArrayList<>(List.of("env"));
            probe.addAll(way);
            probe.addAll(List.of("id", "-u"));
            if (output(probe).matches("[1-9]\\d*")) {
                return way;
            }
        }
        throw new StartupException(
                "Postgres does not run as root, and neither unshare nor setpriv works here; run as another user");
    }

    private static String output(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            return new String(process.getInputStream().readAllBytes(), UTF_8)
                    .strip()
                    .replace('\n', ' ');
        } catch (IOException failure) {
            throw new StartupException("cannot run " + command.getFirst() + ": " + failure.getMessage(), failure);
        }
    }
}
