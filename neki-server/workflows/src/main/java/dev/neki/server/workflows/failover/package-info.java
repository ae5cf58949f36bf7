/** What an operator does with the servers of a shard through SQL: look at them, and hand the role of primary on. */
@NullMarked
package dev.neki.server.workflows.failover;

import org.jspecify.annotations.NullMarked;
