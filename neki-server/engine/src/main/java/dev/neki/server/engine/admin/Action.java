package dev.neki.server.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.server.engine.context.ExecutionContext;

/** Carries out what a function of {@code __neki} has noted with {@code __neki.request}, chosen by the field "kind". */
@FunctionalInterface
public interface Action {
    /** The field that the router adds to a request: whether its statement has noted no other. */
    String ALONE = "alone";

    void carryOut(JsonNode request, ExecutionContext context);
}
