/** Serves the logical replication protocol: its commands, and the stream of one slot with the consumer's feedback. */
@NullMarked
package dev.neki.server.workflows.stream;

import org.jspecify.annotations.NullMarked;
