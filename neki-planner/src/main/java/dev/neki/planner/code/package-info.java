/**
 * Binds stored code: the bodies of functions in SQL and PL/pgSQL, DO blocks, and the expressions that the catalog holds.
 *
 * <p>The result is for analysis, not for running. It keeps what the code evaluates and which values its variables may get,
 * and drops the order of its steps.
 */
@NullMarked
package dev.neki.planner.code;

import org.jspecify.annotations.NullMarked;
