package dev.neki.conformance.replay;

/**
 * How one statement went.
 *
 * @param number its place in its file, from 1
 * @param cause what it has in common with others of its kind
 */
public record Finding(String file, int number, Kind kind, String cause, String detail) {
    @Override
    public String toString() {
        return "%s %s:%d [%s] %s".formatted(kind, file, number, cause, detail);
    }

    /** The ways that a statement can go. */
    public enum Kind {
        /** The router answered as Postgres did. */
        SAME,
        /** It differed only in what Postgres does not promise. */
        UNPROMISED,
        /** It answered with SQLSTATE 0A000. */
        REFUSED,
        /** It answered as a Postgres does that has skipped the statements refused before. */
        AFTER_REFUSAL,
        /** It gave another error that Postgres did not, or no answer. */
        FAILED,
        /** It gave a different answer and no error. */
        WRONG,
        /** The statement would reach outside the servers, and was not run. */
        LEFT_OUT
    }
}
