/**
 * Runs the statements that act on a session's own state: SET and SHOW, PREPARE and EXECUTE, cursors, LISTEN, DISCARD and
 * transaction control.
 */
@NullMarked
package dev.neki.server.engine.sessioncommand;

import org.jspecify.annotations.NullMarked;
