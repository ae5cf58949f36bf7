package dev.neki.server.engine.context;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Reads the SQL that is kept in files beside the code. */
public final class SqlFiles {
    private SqlFiles() {}

    /** Returns the text of a resource in a class's package. */
    public static String read(Class<?> neighbour, String name) {
        try (InputStream in = requireNonNull(neighbour.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
