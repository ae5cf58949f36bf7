package dev.neki.planner.plan;

import dev.neki.planner.catalog.Placements;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprint.Trait;
import java.util.EnumSet;
import java.util.Set;

/** What a statement needs of the things that a session has once and each shard for itself: sequences, the time and a process id. */
public enum Requirement {
    /** The authoritative shard may call sequence functions for it, out of the router's sight. */
    DRAWS_ON_SHARD,
    /** Among those may be {@code currval} or {@code lastval}. */
    DRAWN_ON_SHARD,
    /** It reads the time itself, or in a view or a default. A route that is not the client's text gets the router's. */
    TIME,
    /** Its triggers read the time from a setting, which a route that is not the client's text makes by itself. */
    TIME_IN_TRIGGERS,
    /** Its functions or policies read the time from a setting. */
    TIME_IN_CODE,
    /** Some of that is the statement's time. */
    STATEMENT_TIME,
    /** Its hidden code reads the clock of the shard that runs it. */
    SHARD_TIME,
    /** Such code runs on the authoritative shard, wherever the rest of the statement does. */
    AUTHORITATIVE_TIME,
    /** It may send notifications, which name their sender. */
    SENDER;

    /** Returns what some hidden code needs, with {@link #TIME_IN_CODE} also for triggers. */
    public static Set<Requirement> of(Footprint code, Placements placements) {
        Set<Requirement> needs = EnumSet.noneOf(Requirement.class);
        if (code.has(Trait.SEQUENCES) || code.has(Trait.UNREADABLE)) {
            needs.add(DRAWS_ON_SHARD);
        }
        if (code.has(Trait.DRAWN_VALUES)) {
            needs.add(DRAWN_ON_SHARD);
        }
        if (code.has(Trait.ROUTER_CLOCK)) {
            needs.add(TIME_IN_CODE);
        }
        if (code.has(Trait.ROUTER_STATEMENT_CLOCK)) {
            needs.add(STATEMENT_TIME);
        }
        if (code.has(Trait.CLOCK)) {
            needs.add(code.isCentral(placements) ? AUTHORITATIVE_TIME : SHARD_TIME);
        }
        if (code.has(Trait.NOTIFIES)) {
            needs.add(SENDER);
        }
        return needs;
    }
}
