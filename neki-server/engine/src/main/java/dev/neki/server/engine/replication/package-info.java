/** How the frontend hands a replication connection to whoever serves its commands. */
@NullMarked
package dev.neki.server.engine.replication;

import org.jspecify.annotations.NullMarked;
