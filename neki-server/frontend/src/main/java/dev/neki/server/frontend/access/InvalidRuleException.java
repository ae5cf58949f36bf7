package dev.neki.server.frontend.access;

/** A line that is not a rule, or asks for something that the router cannot do. */
public final class InvalidRuleException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    InvalidRuleException(String message) {
        super(message);
    }
}
