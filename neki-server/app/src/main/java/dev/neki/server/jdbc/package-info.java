/** For applications that use JDBC: a router inside their own process, and the catalog of a database or of its files. */
@NullMarked
package dev.neki.server.jdbc;

import org.jspecify.annotations.NullMarked;
