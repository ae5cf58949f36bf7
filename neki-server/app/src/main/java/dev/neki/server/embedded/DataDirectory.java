package dev.neki.server.embedded;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * A Postgres data directory with the settings that a shard needs.
 *
 * @param password the superuser's, or a verifier of it
 */
record DataDirectory(Path data, PostgresBinaries binaries, String password, boolean durable, boolean trustsSocket) {
    private static final int BUILTIN_LOCALE_SINCE = 17;

    /** These go into the file and not on the command line, so that ALTER SYSTEM can change them. */
    private static final String SHARD_SETTINGS = """
            max_connections = 200
            max_prepared_transactions = 200
            wal_level = logical
            max_wal_size = 2GB
            """;

    /** Runs initdb unless it has run. It works beside the final place, so an interrupted run leaves no half of one. */
    void ensure(Path log) {
        try {
            Path versionFile = data.resolve("PG_VERSION");
            if (Files.exists(versionFile)) {
                checkVersion(Files.readString(versionFile).strip());
                return;
            }
            Path partial = data.resolveSibling(data.getFileName() + ".partial");
            Directories.delete(partial);
            initdb(partial, log);
            if (trustsSocket) {
                Path rules = partial.resolve("pg_hba.conf");
                Files.writeString(rules, "local all " + EmbeddedPostgres.USER + " trust\n" + Files.readString(rules));
            }
            Files.writeString(partial.resolve("postgresql.conf"), SHARD_SETTINGS, StandardOpenOption.APPEND);
            Files.move(partial, data, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            throw new StartupException("cannot make the data directory " + data + ": " + failure, failure);
        }
    }

    private void checkVersion(String version) {
        if (!version.equals(Integer.toString(binaries.majorVersion()))) {
            throw new StartupException(data + " holds data of Postgres " + version + ", but " + binaries.directory()
                    + " is Postgres " + binaries.majorVersion());
        }
    }

    private void initdb(Path partial, Path log) throws IOException {
        Path passwordFile = Files.createTempFile(data.getParent(), "password", "");
        try {
            Files.writeString(passwordFile, password);
            List<String> command = binaries.command("initdb");
            command.addAll(List.of(
                    "--pgdata=" + partial,
                    "--username=" + EmbeddedPostgres.USER,
                    "--pwfile=" + passwordFile,
                    "--auth=scram-sha-256",
                    "--encoding=UTF8",
                    // macOS has no C.UTF-8 in its C library.
                    "--locale=" + (System.getProperty("os.name").equals("Linux") ? "C.UTF-8" : "C"),
                    "--no-instructions"));
            if (binaries.majorVersion() >= BUILTIN_LOCALE_SINCE) {
                command.addAll(List.of("--locale-provider=builtin", "--builtin-locale=C.UTF-8"));
            }
            if (!durable) {
                command.add("--no-sync");
            }
            ChildProcess.start("initdb", command, ChildProcess.StopSignal.TERM, log)
                    .awaitSuccess();
        } finally {
            Files.delete(passwordFile);
        }
    }
}
