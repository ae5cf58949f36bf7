/** Reads a catalog snapshot and table statistics from running Postgres servers, over any connection. */
@NullMarked
package dev.neki.server.engine.catalog;

import org.jspecify.annotations.NullMarked;
