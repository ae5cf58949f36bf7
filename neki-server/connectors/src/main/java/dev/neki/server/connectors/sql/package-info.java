/** Writes a scan as a SELECT and reads its result, for any source that has a JDBC driver. */
@NullMarked
package dev.neki.server.connectors.sql;

import org.jspecify.annotations.NullMarked;
