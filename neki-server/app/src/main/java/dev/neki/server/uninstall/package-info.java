/** Takes the router's objects out of a Postgres server, for {@code neki uninstall}. */
@NullMarked
package dev.neki.server.uninstall;

import org.jspecify.annotations.NullMarked;
