package dev.neki.server.engine.virtualcatalog;

import dev.neki.server.engine.activity.Client;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the replacements need from the session that uses them. */
public interface OwnSession extends Client {
    /** Returns the settings that the router keeps to itself, as SHOW spells them. */
    Map<String, String> ownSettings();

    /** Returns the timeouts among them in milliseconds, as {@code pg_settings} has them. */
    Map<String, Long> ownTimeouts();

    /** Returns the text that the client has sent. */
    String query();

    /** Returns, as text, what one of the functions of a {@code RouteParameter.SessionValue} gives. */
    default String valueOf(String function) {
        Client.Status status = status();
        return switch (function) {
            case "pg_backend_pid" -> String.valueOf(status.pid());
            case "inet_client_addr" -> status.link().clientHost();
            case "inet_client_port" -> String.valueOf(status.link().client().getPort());
            case "inet_server_addr" -> status.link().serverHost();
            case "inet_server_port" -> String.valueOf(status.link().server().getPort());
            case "current_query" -> query();
            default -> throw new IllegalArgumentException("the session has no value for " + function);
        };
    }

    /** Returns the channels on which it listens. */
    Set<String> channels();

    /** Returns the rows of {@code pg_prepared_statements}. */
    List<PreparedLine> preparedStatements();

    /** Returns the rows of {@code pg_cursors}. */
    List<CursorLine> cursors();

    /** A prepared statement. Its types are OIDs as text. */
    record PreparedLine(
            String name,
            String statement,
            String prepareTime,
            List<String> parameterTypes,
            @Nullable List<String> resultTypes,
            boolean fromSql) {}

    /** A cursor or a named portal. */
    record CursorLine(
            String name,
            String statement,
            boolean isHoldable,
            boolean isBinary,
            boolean isScrollable,
            String creationTime) {}
}
