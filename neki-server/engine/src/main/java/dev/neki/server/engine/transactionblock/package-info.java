/**
 * The transaction as the client sees it: BEGIN, COMMIT, ROLLBACK and savepoints, and the one mechanism that commits or
 * undoes all of a session's state with them. The transaction on the shards is the coordinator's.
 */
@NullMarked
package dev.neki.server.engine.transactionblock;

import org.jspecify.annotations.NullMarked;
