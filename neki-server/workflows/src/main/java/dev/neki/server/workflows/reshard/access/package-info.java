/**
 * How a workflow reaches the servers: its own transactions, which run as a superuser and belong to no client session.
 */
@NullMarked
package dev.neki.server.workflows.reshard.access;

import org.jspecify.annotations.NullMarked;
