/** Who may log in from where: rules in the syntax of Postgres's {@code pg_hba.conf}. */
@NullMarked
package dev.neki.server.frontend.access;

import org.jspecify.annotations.NullMarked;
