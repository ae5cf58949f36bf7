/**
 * What a session's code leaves on pooled connections. Settings are read back and move with the session; advisory locks,
 * temporary objects and loaded libraries pin the connection to it.
 */
@NullMarked
package dev.neki.server.engine.pinning;

import org.jspecify.annotations.NullMarked;
