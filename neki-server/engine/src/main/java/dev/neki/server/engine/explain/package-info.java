/** EXPLAIN: the router's plan, with what it measured and with the shards' own plans if they are asked for. */
@NullMarked
package dev.neki.server.engine.explain;

import org.jspecify.annotations.NullMarked;
