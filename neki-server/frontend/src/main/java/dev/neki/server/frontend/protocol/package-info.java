/** The protocol with a client that has logged in. Messages are handled on the connection's event loop, as is a cached statement for one shard; whatever must block is handed to a virtual thread. */
@NullMarked
package dev.neki.server.frontend.protocol;

import org.jspecify.annotations.NullMarked;
