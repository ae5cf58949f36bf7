package dev.neki.planner.plan.write;

/**
 * Moves rows to their shards after a statement has given them keys that the router could not know beforehand. The
 * statement returns, after the client's fields, each row's {@code tableoid}, {@code ctid} and shard key.
 *
 * @param fields how many such extra fields there are
 * @param destination the shard of a row, with field numbers counted from the first extra field
 * @param existing whether the statement may have updated rows, which other transactions can see
 */
public record Relocation(Move move, int fields, Destination destination, boolean existing) {}
