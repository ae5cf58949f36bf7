package dev.neki.sidecar;

import org.jspecify.annotations.Nullable;

/**
 * Who wants to enter a database's gate.
 *
 * @param transaction the name of the one to commit, or null to take a snapshot
 * @param tables those that the transaction has written, or that may be read under the snapshot
 */
public record GateEntry(String database, @Nullable String transaction, TableSet tables) {}
