/** LISTEN for any number of clients over one connection, and the names of the clients that NOTIFY. */
@NullMarked
package dev.neki.server.listen;

import org.jspecify.annotations.NullMarked;
