/**
 * Triggers that the router runs. The shards decide which triggers fire and for which rows, and divert the calls as the
 * script {@code triggers.sql} explains. This package takes those events, keeps them in order, and has the interpreter run
 * them.
 */
@NullMarked
package dev.neki.server.engine.trigger;

import org.jspecify.annotations.NullMarked;
