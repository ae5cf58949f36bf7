package dev.neki.server.workflows.stream;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.replication.ReplicationClient;
import dev.neki.server.workflows.stream.merge.StreamOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What a stream takes from its command and from its session.
 *
 * @param timeout how long the consumer may be silent, or zero for ever
 */
record ConsumerSettings(StreamOptions options, Duration timeout) {
    private static final List<String> OF_VALUES =
            List.of("datestyle", "intervalstyle", "timezone", "extra_float_digits", "bytea_output", "lc_monetary");

    private static final String QUERY = OF_VALUES.stream()
            .map(name -> "pg_catalog.current_setting('" + name + "')")
            .collect(
                    Collectors.joining(
                            ", ",
                            "SELECT ",
                            ", pg_catalog.date_part('epoch', pg_catalog.current_setting('wal_sender_timeout')::pg_catalog.interval)"));

    /**
     * The options {@code streaming} and {@code two_phase} change nothing. The first only allows a server to send transactions
     * before they commit, and no client of a router can prepare one.
     */
    static ConsumerSettings read(ReplicationClient client, CommandOptions given) {
        given.allow("proto_version", "publication_names", "binary", "messages", "streaming", "two_phase", "origin");
        checkVersion(given.required("proto_version"));
        List<String> row = client.query(QUERY);
        Map<String, String> settings = new HashMap<>();
        OF_VALUES.forEach(name -> settings.put(name, row.get(settings.size())));
        return new ConsumerSettings(
                new StreamOptions(
                        given.required("publication_names"),
                        given.flag("binary", false),
                        given.flag("messages", false),
                        given.oneOf("origin", "any", "none").equals("any"),
                        client.session().settings().current().charset(),
                        settings),
                Duration.ofMillis(Math.round(Double.parseDouble(row.getLast()) * 1000)));
    }

    /** The errors are those of pgoutput. */
    private static void checkVersion(String version) {
        if (!version.matches("\\d+")) {
            throw new PostgresException(SqlState.INVALID_PARAMETER_VALUE, "invalid proto_version");
        }
        if (!version.matches("0*[1-4]")) {
            throw new PostgresException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "client sent proto_version=" + version + " but server only supports protocol "
                            + (version.matches("0+") ? "1 or higher" : "4 or lower"));
        }
    }
}
