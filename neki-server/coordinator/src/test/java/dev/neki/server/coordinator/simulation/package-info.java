/**
 * Runs the real gate, snapshots, commit and recovery of two routers over a simulated network. A seed chooses the order in which
 * messages arrive, which are lost, and who is killed when.
 */
@NullMarked
package dev.neki.server.coordinator.simulation;

import org.jspecify.annotations.NullMarked;
