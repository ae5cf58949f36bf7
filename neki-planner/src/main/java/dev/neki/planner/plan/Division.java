package dev.neki.planner.plan;

import java.util.List;

/**
 * Gives each row of a route's input to one shard: that of the shard key which the row has.
 *
 * @param fields those that have the parts of the key
 * @param selector takes their binary values as its arguments
 */
public record Division(List<Integer> fields, ShardSelector selector) {}
