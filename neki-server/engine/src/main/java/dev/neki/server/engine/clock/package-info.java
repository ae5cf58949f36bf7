/** The time that {@code now()} and its kin give, which must be one value on all shards of a transaction. */
@NullMarked
package dev.neki.server.engine.clock;

import org.jspecify.annotations.NullMarked;
