/**
 * Puts the engine together: {@link dev.neki.server.engine.session.Engine} for a router, and a {@link
 * dev.neki.server.engine.session.Session} for each client. The frontend uses these; nothing else in the engine does.
 */
@NullMarked
package dev.neki.server.engine.session;

import org.jspecify.annotations.NullMarked;
