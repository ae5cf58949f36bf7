/**
 * Migration phases. Each copies rows in one database, catches up, and ends with a cutover to a new topology.
 */
@NullMarked
package dev.neki.server.workflows.reshard.phase;

import org.jspecify.annotations.NullMarked;
