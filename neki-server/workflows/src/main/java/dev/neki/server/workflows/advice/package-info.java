/**
 * Advice on where to place tables, found by planning statements as if a placement were chosen: the view {@code __neki.advice}, the
 * notices of {@code shard_table}, and the proposal and the assessment of {@code neki check}.
 */
@NullMarked
package dev.neki.server.workflows.advice;

import org.jspecify.annotations.NullMarked;
