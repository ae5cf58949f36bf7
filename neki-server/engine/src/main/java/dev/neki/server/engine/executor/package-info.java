/**
 * The executor: runs any statement's plan in a frame, applies its effects, and runs it again when a shard finds the plan
 * out of date. {@link dev.neki.server.engine.executor.SessionExecutor} is the way in.
 */
@NullMarked
package dev.neki.server.engine.executor;

import org.jspecify.annotations.NullMarked;
