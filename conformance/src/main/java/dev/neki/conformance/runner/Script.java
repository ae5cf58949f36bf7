package dev.neki.conformance.runner;

import java.nio.file.Path;
import java.util.List;

/**
 * A file of cases.
 *
 * @param setup what brings a database to the state that each case starts from
 * @param after what is compared after each case, on a new connection
 * @param readOnly whether the cases change nothing, so that one setup serves them all
 */
public record Script(List<Request> setup, List<Request> after, boolean readOnly, List<Case> cases) {
    /** Reads a script, and the files that it names. A malformed one is an {@code IllegalArgumentException}. */
    public static Script read(Path file) {
        return ScriptReader.read(file);
    }
}
