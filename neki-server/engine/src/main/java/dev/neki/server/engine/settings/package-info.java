/** A session's settings. The router keeps them, with Postgres's rules for transactions and savepoints, and Postgres checks and spells each value. */
@NullMarked
package dev.neki.server.engine.settings;

import org.jspecify.annotations.NullMarked;
