/** The cluster's replication slots: what is stored of them, the slots behind them on the servers, and the cuts that give
 * all shards' logs one series of positions. */
@NullMarked
package dev.neki.server.workflows.stream.slot;

import org.jspecify.annotations.NullMarked;
