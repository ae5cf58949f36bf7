/** A session's state, and the life of its statements from text to rows: preparing, the plan cache, portals, and the statements that the router answers itself. Nothing here knows the client's socket. */
@NullMarked
package dev.neki.server.engine.statement;

import org.jspecify.annotations.NullMarked;
