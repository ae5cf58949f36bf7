/**
 * Fills shadow tables from a snapshot, and keeps them current through logical decoding.
 */
@NullMarked
package dev.neki.server.workflows.reshard.replication;

import org.jspecify.annotations.NullMarked;
