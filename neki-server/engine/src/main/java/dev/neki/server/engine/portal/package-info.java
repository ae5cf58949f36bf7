/** Portals and cursors: statements with their parameters, which the client runs in parts, scrolls through or keeps. */
@NullMarked
package dev.neki.server.engine.portal;

import org.jspecify.annotations.NullMarked;
