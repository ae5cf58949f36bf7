/**
 * Copies roles, databases and schemas from one server to another, to provision a spare or to begin an import.
 */
@NullMarked
package dev.neki.server.workflows.reshard.schema;

import org.jspecify.annotations.NullMarked;
