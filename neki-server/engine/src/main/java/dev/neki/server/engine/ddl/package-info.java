/** DDL, and the other statements that every shard runs alike. */
@NullMarked
package dev.neki.server.engine.ddl;

import org.jspecify.annotations.NullMarked;
