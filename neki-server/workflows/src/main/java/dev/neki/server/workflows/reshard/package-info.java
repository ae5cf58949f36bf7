/**
 * Workflows that move rows while clients go on.
 *
 * <p>A {@link dev.neki.server.workflows.reshard.Goal} is reached in legs, each a move in one database. A move fills a shadow of
 * each table from a snapshot, keeps it current from logical decoding, verifies it, and exchanges its files with the
 * table's in the transaction that commits the new topology. No client reads a shadow, so no row is ever in two places.
 *
 * <pre>
 * WorkflowRequests, WorkflowControl    a client's call becomes a Goal in the WorkflowLog
 * Workflows, WorkflowRun, Legs         one router takes it up, and works out each next Leg
 * MovePlan, Transfer                   what a leg moves
 * Move                                 TableCopy, then a Round after another, Checksums, and the Switch behind its Fence
 * ChangeLog, Publication, Ledger       what the sources have logged, and what the shadows have of it
 * Site, Work                           the transactions in which all this runs
 * </pre>
 */
@NullMarked
package dev.neki.server.workflows.reshard;

import org.jspecify.annotations.NullMarked;
