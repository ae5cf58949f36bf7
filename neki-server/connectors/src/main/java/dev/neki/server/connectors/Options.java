package dev.neki.server.connectors;

import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.Source;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The options of a server, a table or an import, checked against those that a connector knows. */
public final class Options {
    private final Map<String, String> values;

    private Options(Map<String, String> values) {
        this.values = values;
    }

    /** Returns a server's options, after checking them and those of the mapping. */
    public static Options ofServer(Source source, String... known) {
        Options unused = of("a user mapping", source.credentials(), "user", "password");
        return of(
                "a server",
                source.options(),
                Stream.concat(Stream.of(known), Stream.of("connector")).toArray(String[]::new));
    }

    /** Returns the options, unless one is unknown. */
    public static Options of(String owner, Map<String, String> values, String... known) {
        for (String name : values.keySet()) {
            if (!List.of(known).contains(name)) {
                throw ConnectorException.invalidOption(
                        "\"" + name + "\" is not an option of " + owner,
                        known.length == 0 ? "It has no options." : "The options are " + String.join(", ", known) + ".");
            }
        }
        return new Options(values);
    }

    public Optional<String> find(String name) {
        return Optional.ofNullable(values.get(name));
    }

    public String required(String name, String example) {
        return find(name)
                .orElseThrow(() -> ConnectorException.invalidOption(
                        "option \"" + name + "\" is missing", "Add OPTIONS (" + name + " '" + example + "')."));
    }

    /** Reads an option with a parser that throws {@link IllegalArgumentException}, or names what was expected. */
    public <T> Optional<T> parsed(String name, String expected, Function<String, T> parser) {
        try {
            return find(name).map(parser);
        } catch (IllegalArgumentException invalid) {
            throw invalid(name, expected);
        }
    }

    public Optional<Integer> integer(String name, int lowest, int highest) {
        String expected = "a number from " + lowest + " to " + highest;
        Optional<Integer> value = parsed(name, expected, Integer::valueOf);
        if (value.filter(number -> number < lowest || number > highest).isPresent()) {
            throw invalid(name, expected);
        }
        return value;
    }

    /** Returns an option that must be one of some words, in any case. */
    public Optional<String> choice(String name, String... words) {
        Optional<String> value = find(name).map(word -> word.toLowerCase(Locale.ROOT));
        if (value.filter(word -> !List.of(words).contains(word)).isPresent()) {
            throw invalid(name, "'" + String.join("' or '", words) + "'");
        }
        return value;
    }

    private static ConnectorException invalid(String name, String expected) {
        return ConnectorException.invalidOption("option \"" + name + "\" is not valid", "Give " + expected + ".");
    }
}
