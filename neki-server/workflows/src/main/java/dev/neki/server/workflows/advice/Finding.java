package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Relation;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Something about the schema that a placement makes impossible or costly.
 *
 * @param tables those whose placement causes it, with partitions as their roots. The first is the one that it is about, if any is
 */
public record Finding(
        Kind kind,
        List<Relation> tables,
        String message,
        @Nullable String hint) {
    /** The kinds, the gravest first. */
    public enum Kind {
        /** The router refuses the placement itself. */
        UNPLACEABLE,
        /** It refuses some statements. */
        REFUSED,
        SKEW,
        GLOBAL_INDEX,
        FOREIGN_KEY,
        ROUTER_TRIGGER,
        ROUTER_FUNCTION
    }
}
