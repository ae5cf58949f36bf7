/** LISTEN for any number of clients over one connection, and the names of the clients that NOTIFY. */
@NullMarked
package dev.neki.server.engine.notification;

import org.jspecify.annotations.NullMarked;
