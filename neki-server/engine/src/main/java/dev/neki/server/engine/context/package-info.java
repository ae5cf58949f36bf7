/** What the code that runs a statement sees of the router: the client's transaction on the shards, the schema, and the client. It is plain blocking code on a virtual thread, and it fails by throwing a {@code PostgresException}. */
@NullMarked
package dev.neki.server.engine.context;

import org.jspecify.annotations.NullMarked;
