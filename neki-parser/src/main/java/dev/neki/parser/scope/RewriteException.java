package dev.neki.parser.scope;

/** A statement that a rewrite refuses, because the result might not mean what was asked for. */
public final class RewriteException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public RewriteException(String message) {
        super(message);
    }
}
