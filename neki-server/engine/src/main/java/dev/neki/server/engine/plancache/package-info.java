/**
 * From a statement's text to something that can run: parsing it, having Postgres describe it, the plan cache that sessions
 * share, and the statements that a client holds by name.
 */
@NullMarked
package dev.neki.server.engine.plancache;

import org.jspecify.annotations.NullMarked;
