/** The objects and operator classes of the extensions that ship with Postgres, for a catalog that is read from DDL. */
@NullMarked
package dev.neki.planner.extension;

import org.jspecify.annotations.NullMarked;
