/**
 * One-phase and two-phase commit, and the recovery of transactions that a failure has left prepared.
 */
@NullMarked
package dev.neki.server.coordinator.commit;

import org.jspecify.annotations.NullMarked;
