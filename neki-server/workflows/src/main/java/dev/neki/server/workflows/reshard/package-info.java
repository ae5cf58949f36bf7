/**
 * Workflows that move rows while clients continue to read and write. This package has their life cycle.
 *
 * <p>{@code WorkflowRequests} turns a client's call into a goal, and {@code WorkflowControl} records it. One router's
 * {@link dev.neki.server.workflows.reshard.Workflows} starts a {@code WorkflowRun}, which asks {@code PhasePlanner} for
 * one migration phase after another. A phase fills a <em>shadow table</em> for each table from a snapshot, keeps it
 * current through logical decoding, verifies it, and exchanges its files with the table's in the transaction that
 * commits the new topology. No client reads a shadow table, so no statement sees a row twice.
 *
 * <pre>
 * state          the stored goal and progress
 * phase          the loop of one phase, its kinds, and the cutover
 * replication    the initial copy, and catching up from replication slots
 * rows           which rows move, and their way to the shadow tables
 * schema         provisioning of spare servers
 * importing      a plain Postgres as the source
 * access         the transactions in which all of this runs
 * </pre>
 */
@NullMarked
package dev.neki.server.workflows.reshard;

import org.jspecify.annotations.NullMarked;
