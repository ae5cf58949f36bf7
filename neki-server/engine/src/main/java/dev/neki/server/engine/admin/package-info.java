/** The functions and views of the schema {@code __neki} that only the router can answer. */
@NullMarked
package dev.neki.server.engine.admin;

import org.jspecify.annotations.NullMarked;
