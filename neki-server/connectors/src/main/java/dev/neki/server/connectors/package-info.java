/** What the built-in connectors share: options, the matching of names, and the filling of Arrow batches. */
@NullMarked
package dev.neki.server.connectors;

import org.jspecify.annotations.NullMarked;
