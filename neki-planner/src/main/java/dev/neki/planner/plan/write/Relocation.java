package dev.neki.planner.plan.write;

/**
 * Carries rows to their shards after a statement has given them keys that the router could not know beforehand. The
 * statement returns, after the client's fields, each row's {@code tableoid}, {@code ctid} and shard key.
 *
 * @param fields how many those are
 * @param destination over those fields alone
 * @param existing whether other transactions may know the rows, which are then not all new
 */
public record Relocation(Move move, int fields, Destination destination, boolean existing) {}
