/**
 * Imports the schema and the rows of a Postgres server outside the cluster.
 */
@NullMarked
package dev.neki.server.workflows.reshard.importing;

import org.jspecify.annotations.NullMarked;
