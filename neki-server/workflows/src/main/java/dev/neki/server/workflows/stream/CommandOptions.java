package dev.neki.server.workflows.stream;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The options of a replication command, by name. One that was given without a value has the value {@code true}. */
record CommandOptions(Map<String, String> values) {
    /** Throws if there is an option besides these. */
    void allow(String... names) {
        for (String name : values.keySet()) {
            if (!List.of(names).contains(name)) {
                throw new PostgresException(SqlState.INVALID_PARAMETER_VALUE, "unrecognized option: " + name);
            }
        }
    }

    String required(String name) {
        String value = values.get(name);
        if (value == null) {
            throw new PostgresException(SqlState.INVALID_PARAMETER_VALUE, "option \"" + name + "\" missing");
        }
        return value;
    }

    boolean flag(String name, boolean absent) {
        return switch (values.getOrDefault(name, Boolean.toString(absent)).toLowerCase(Locale.ROOT)) {
            case "true", "on", "1" -> true;
            case "false", "off", "0" -> false;
            default -> throw new PostgresException(SqlState.SYNTAX_ERROR, name + " requires a Boolean value");
        };
    }

    /** Returns a value that must be one of some words. The first of them is the default. */
    String oneOf(String name, String... words) {
        String value = values.getOrDefault(name, words[0]);
        if (!List.of(words).contains(value.toLowerCase(Locale.ROOT))) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "unrecognized value for option \"" + name + "\": \"" + value + "\"");
        }
        return value.toLowerCase(Locale.ROOT);
    }
}
