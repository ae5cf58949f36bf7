/** The input and output of {@code neki check}: it reads a database over JDBC, and writes a summary and a page. */
@NullMarked
package dev.neki.server.check;

import org.jspecify.annotations.NullMarked;
