package dev.neki.server.coordinator.call;

import java.util.List;

/**
 * What a helper function must know of a statement in order to run it.
 *
 * @param sql the text up to its end, in which the positions of errors are counted
 * @param template its text as an argument of Postgres's {@code format}, with {@code %1$s} in place of {@code $1}
 * @param description the template of a statement that has the same columns, and whose planning runs no code
 * @param tag its command tag with a count of 0, or empty if the tag has no count
 */
public record HelperStatement(String sql, String template, String description, Kind kind, String tag) {
    /** The coordinator parses no SQL, so the engine gives it this. Any thread may call it. */
    public interface Parser {
        /** Splits a call's SQL into statements. Only so many parameters are the call's. */
        List<HelperStatement> parse(String sql, int parameters, boolean standardConformingStrings);
    }

    /** How it runs. */
    public enum Kind {
        /** A query that neither locks nor changes rows, which is all that can run under an earlier snapshot. */
        READ,
        /** Any other query, or a write with RETURNING. */
        WRITE_WITH_ROWS,
        WRITE,
        /** SHOW, EXPLAIN or FETCH. */
        UTILITY_WITH_ROWS,
        UTILITY
    }

    public boolean returnsRows() {
        return kind != Kind.WRITE && kind != Kind.UTILITY;
    }

    /** Whether PREPARE takes it. */
    public boolean isPreparable() {
        return kind != Kind.UTILITY_WITH_ROWS && kind != Kind.UTILITY;
    }
}
