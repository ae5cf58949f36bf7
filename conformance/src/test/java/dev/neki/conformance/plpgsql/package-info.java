/** Compares the router's interpreter of PL/pgSQL with Postgres's own. */
@NullMarked
package dev.neki.conformance.plpgsql;

import org.jspecify.annotations.NullMarked;
