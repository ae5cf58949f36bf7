/**
 * Builds a catalog from dumps and migrations, with no database. {@link dev.neki.planner.schema.CatalogBuilder} is the entry.
 *
 * <p>Each object is a mutable <em>draft</em> that refers to others by identity, as Postgres's do by OID, so a rename changes
 * one field. A <em>reader</em> applies one family of statements to the drafts.
 */
@NullMarked
package dev.neki.planner.schema;

import org.jspecify.annotations.NullMarked;
