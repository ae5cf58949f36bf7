/**
 * Postgres servers that this process starts and owns: the shards of {@code neki up}, and the servers of tests. None
 * outlives the JVM, however it ends.
 */
@NullMarked
package dev.neki.server.embedded;

import org.jspecify.annotations.NullMarked;
