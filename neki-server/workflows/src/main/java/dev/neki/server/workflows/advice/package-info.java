/** Ranks shard keys and reference tables, by planning the recorded statements as if each were chosen. */
@NullMarked
package dev.neki.server.workflows.advice;

import org.jspecify.annotations.NullMarked;
