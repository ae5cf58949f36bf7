package dev.neki.server.coordinator.scripted;

import dev.neki.pgwire.Values;
import java.util.Locale;
import java.util.Objects;

/**
 * A statement that has reached a scripted shard.
 *
 * @param owner the session that has sent it
 */
public record ReceivedStatement(String sql, Values parameters, long owner) {
    /** Returns a parameter that was sent as text, counted from 0. */
    public String parameter(int index) {
        return Objects.requireNonNull(parameters.text(index));
    }

    /** Returns the first word, in upper case. */
    String keyword() {
        return sql.strip().split("\\s", 2)[0].toUpperCase(Locale.ROOT);
    }
}
