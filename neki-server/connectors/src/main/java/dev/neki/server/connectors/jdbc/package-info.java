/** The connector {@code neki_jdbc}: tables of PostgreSQL, MySQL and MariaDB, split by ranges of an integer key. */
@NullMarked
package dev.neki.server.connectors.jdbc;

import org.jspecify.annotations.NullMarked;
