/** Restore points that are consistent on all shards. */
@NullMarked
package dev.neki.server.workflows.restorepoint;

import org.jspecify.annotations.NullMarked;
