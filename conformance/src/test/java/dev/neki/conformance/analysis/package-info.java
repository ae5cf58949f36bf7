/** Compares the catalogs that are read from DDL, and the analysis of statements, with Postgres. */
@NullMarked
package dev.neki.conformance.analysis;

import org.jspecify.annotations.NullMarked;
