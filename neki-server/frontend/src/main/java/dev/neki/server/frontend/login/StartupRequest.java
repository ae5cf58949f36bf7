package dev.neki.server.frontend.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage.Startup;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.pgwire.SqlState;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What a startup message asks for.
 *
 * @param settings by lower-case name, from {@code options} and then from the other parameters, which win
 * @param replicates whether it is a connection for logical replication
 * @param version the one that the connection will speak
 * @param unknownExtensions the {@code _pq_.} parameters, of which none is known
 */
record StartupRequest(
        String user,
        String database,
        Map<String, String> settings,
        boolean replicates,
        ProtocolVersion version,
        List<String> unknownExtensions) {
    private static final int MAX_NAME_BYTES = 63;
    private static final ProtocolVersion LATEST = ProtocolVersion.V3_2;
    private static final Set<String> NOT_SETTINGS = Set.of("user", "database", "options", "replication");
    private static final Set<String> FALSE = Set.of("false", "f", "off", "no", "n", "0");

    static StartupRequest of(Startup startup) {
        if (startup.version().major() != LATEST.major()) {
            throw new PostgresException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "unsupported frontend protocol " + startup.version() + ": server supports 3.0 to " + LATEST);
        }
        Map<String, String> parameters = startup.parameters();
        String user = parameters.getOrDefault("user", "");
        if (user.isEmpty()) {
            throw new PostgresException(
                    SqlState.INVALID_AUTHORIZATION_SPECIFICATION,
                    "no PostgreSQL user name specified in startup packet");
        }
        String replication = parameters.getOrDefault("replication", "off").toLowerCase(Locale.ROOT);
        boolean replicates = replication.equals("database");
        if (!replicates && !FALSE.contains(replication)) {
            throw Diagnostic.error(
                            SqlState.FEATURE_NOT_SUPPORTED, "the router takes no physical replication connections")
                    .withHint("Connect to each shard for those, or use replication=database for logical replication.")
                    .toException();
        }
        Map<String, String> settings =
                new LinkedHashMap<>(CommandLineOptions.parse(parameters.getOrDefault("options", "")));
        List<String> extensions = new ArrayList<>();
        parameters.forEach((name, value) -> {
            if (name.startsWith("_pq_.")) {
                extensions.add(name);
            } else if (!NOT_SETTINGS.contains(name)) {
                settings.put(name.toLowerCase(Locale.ROOT), value);
            }
        });
        String database = parameters.getOrDefault("database", "");
        return new StartupRequest(
                truncated(user),
                truncated(database.isEmpty() ? user : database),
                settings,
                replicates,
                startup.version().minor() > LATEST.minor() ? LATEST : startup.version(),
                extensions);
    }

    /** Cuts a name as Postgres cuts identifiers: to the whole characters that fit. */
    private static String truncated(String name) {
        CharBuffer characters = CharBuffer.wrap(name);
        UTF_8.newEncoder().encode(characters, ByteBuffer.allocate(MAX_NAME_BYTES), true);
        return name.substring(0, characters.position());
    }
}
