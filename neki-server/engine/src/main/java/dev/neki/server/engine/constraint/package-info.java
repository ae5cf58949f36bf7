/**
 * Enforces the unique and foreign keys that span shards. Hidden capture triggers record each changed key on the row's
 * shard, whatever wrote the row. After the statement, or at commit, the router consumes those records in the same
 * transaction: it writes the entries of global indexes, locks referenced rows, and runs the actions of foreign keys.
 */
@NullMarked
package dev.neki.server.engine.constraint;

import org.jspecify.annotations.NullMarked;
