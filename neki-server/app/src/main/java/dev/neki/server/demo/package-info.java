/** A tour of the router on a cluster of its own: one join, on two layouts. */
@NullMarked
package dev.neki.server.demo;

import org.jspecify.annotations.NullMarked;
