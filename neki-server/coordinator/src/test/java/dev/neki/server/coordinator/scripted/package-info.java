/**
 * Shards in memory, for tests that need no Postgres. They speak the sidecar's protocol, record what they are asked, and
 * reply or fail as a test tells them to. Other modules get them from this module's test jar.
 *
 * <pre>
 * try (ScriptedCluster cluster = new ScriptedCluster(2)) {
 *     cluster.shard(1).on("FROM orders").returns(Response.ofColumn("id", 23).row(7));
 *     cluster.shard(2).on("PREPARE TRANSACTION").fails("53200");
 *     Transaction transaction = cluster.newTransaction();
 *     ...
 *     assertThat(cluster.shard(2).committed()).isEmpty();
 * }
 * </pre>
 */
@NullMarked
package dev.neki.server.coordinator.scripted;

import org.jspecify.annotations.NullMarked;
