package dev.neki.planner.plan;

/**
 * Session state that a statement uses, and that the router must keep consistent because each shard has its own:
 * sequence values, the time and the process id.
 */
public enum Requirement {
    /** The authoritative shard may call sequence functions for it, in code that the router does not run. */
    SEQUENCE_CALLS_ON_SHARD,
    /** Among those may be {@code currval} or {@code lastval}. */
    CURRVAL_ON_SHARD,
    /** Among those may be {@code setval}. */
    SETVAL_ON_SHARD,
    /** It reads the time itself, or in a view or a default. A route that is not the client's text gets the router's. */
    TIME,
    /** Its functions, triggers or policies read the router's time, which each shard that runs them must be told. */
    TIME_IN_CODE,
    /** Some of that is the statement's time. */
    STATEMENT_TIME,
    /** Its functions or triggers read the clock of the shard that runs it. */
    SHARD_TIME,
    /** Such code runs on the authoritative shard, wherever the rest of the statement does. */
    AUTHORITATIVE_TIME,
    /** It may leave state in a backend that nothing can read back or wipe, so its session must keep that backend. */
    OWN_BACKEND,
    /** It may send notifications, which name their sender. */
    SENDER,
    /** The router runs functions for it. Their statements belong to its transaction, and may use any shard. */
    ROUTINE_CALLS,
    /** Some of those are volatile, and so must see all that has been committed or written when they run. */
    VOLATILE_ROUTINE_CALLS,
    /** Some that are not volatile could tell if the router raised the isolation level to hold their snapshot. */
    CLIENTS_ISOLATION,
    /**
     * The router runs a STABLE or IMMUTABLE routine for it, which must read what the statement reads, or it runs
     * subqueries in batches inside a transaction. So the statement takes
     * one snapshot of all shards at its start, and holds it to its end.
     */
    HELD_SNAPSHOT
}
