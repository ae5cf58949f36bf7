/** Reads foreign tables for a statement: offers a connector the filters, reads its splits in parallel, and applies the rest. */
@NullMarked
package dev.neki.server.engine.foreign;

import org.jspecify.annotations.NullMarked;
