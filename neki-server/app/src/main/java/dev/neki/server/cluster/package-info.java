/** Puts the parts together: a router in front of sidecars, and a whole cluster on one machine. */
@NullMarked
package dev.neki.server.cluster;

import org.jspecify.annotations.NullMarked;
