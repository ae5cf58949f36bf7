package dev.neki.server.workflows.stream.merge;

import java.nio.charset.Charset;
import java.util.Map;

/**
 * How a consumer wants its changes.
 *
 * @param publications the list of names, as the consumer has written it
 * @param messages whether it wants those of {@code pg_logical_emit_message}
 * @param anyOrigin whether it wants the transactions that have come from another server
 * @param settings those of its session that the text of a value depends on
 */
public record StreamOptions(
        String publications,
        boolean binary,
        boolean messages,
        boolean anyOrigin,
        Charset charset,
        Map<String, String> settings) {}
